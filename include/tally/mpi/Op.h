// A kernel as an MPI_Op. Include tally/Mpi.h.

#ifndef TALLY_MPI_OP_H
#define TALLY_MPI_OP_H

#include "tally/Kernel.h"
#include "tally/Views.h"
#include "tally/mpi/Checks.h"

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <span>
#include <utility>

namespace tally {
namespace detail::mpi {

/// MPI's own datatypes, with the first for each type as its usual one.
inline auto listPredefined() {
  return std::to_array<std::pair<MPI_Datatype, DType>>({
      {MPI_FLOAT, DType::F32},
      {MPI_DOUBLE, DType::F64},
      {MPI_C_BOOL, DType::Bool},
      {MPI_INT8_T, DType::I8},
      {MPI_UINT8_T, DType::U8},
      {MPI_INT16_T, DType::I16},
      {MPI_UINT16_T, DType::U16},
      {MPI_INT32_T, DType::I32},
      {MPI_UINT32_T, DType::U32},
      {MPI_INT64_T, DType::I64},
      {MPI_UINT64_T, DType::U64},
      {MPI_CXX_BOOL, DType::Bool},
      {MPI_BYTE, DType::U8},
      {MPI_SIGNED_CHAR, dtypeOf<signed char>},
      {MPI_UNSIGNED_CHAR, dtypeOf<unsigned char>},
      {MPI_SHORT, dtypeOf<short>},
      {MPI_UNSIGNED_SHORT, dtypeOf<unsigned short>},
      {MPI_INT, dtypeOf<int>},
      {MPI_UNSIGNED, dtypeOf<unsigned>},
      {MPI_LONG, dtypeOf<long>},
      {MPI_UNSIGNED_LONG, dtypeOf<unsigned long>},
      {MPI_LONG_LONG, dtypeOf<long long>},
      {MPI_UNSIGNED_LONG_LONG, dtypeOf<unsigned long long>},
      {MPI_AINT, dtypeOf<MPI_Aint>},
      {MPI_OFFSET, dtypeOf<MPI_Offset>},
      {MPI_COUNT, dtypeOf<MPI_Count>},
  });
}

/// A derived datatype is known by this name, so that every op takes the
/// datatype of every other op on its type.
inline std::string derivedNameOf(DType dtype) {
  return "tally::" + std::string(nameOf(dtype));
}

inline void checkDatatype(MPI_Datatype datatype, DType dtype) {
  for (auto [predefined, held] : listPredefined())
    if (predefined == datatype && held == dtype)
      return;
  char name[MPI_MAX_OBJECT_NAME] = "";
  int length = 0;
  check(MPI_Type_get_name(datatype, name, &length), "MPI_Type_get_name");
  if (name != derivedNameOf(dtype))
    throw Error("it combines " + std::string(nameOf(dtype)) +
                ", but the datatype is " +
                (length ? name : "a derived one with no name") +
                "; pass the op's datatype()");
}

/// A kernel as MPI calls it: upper[i] = kernel(lower[i], upper[i]).
class Combiner {
public:
  Combiner(const Kernel &toRun, unsigned threads)
      : kernel(toRun), stream(openCpu(threads)->createStream()) {
    checkSignature();
    Call sample = makeCall(nullptr, nullptr, 2);
    kernel.preload(*stream, sample);
    if (kernel.costOf(*stream, sample).passes > 1)
      refuse("it reduces, and MPI may cut the buffers anywhere");
  }

  const std::string &name() const { return kernel.signature().name; }
  DType dtype() const { return kernel.signature().results[0].dtype; }

  void combine(const void *lower, void *upper, uint64_t count) const {
    kernel.launch(*stream, makeCall(lower, upper, count));
  }

private:
  [[noreturn]] void refuse(const std::string &cause) const {
    throw Error(name() + " cannot be an MPI_Op: " + cause);
  }

  void checkSignature() const {
    const auto &arguments = kernel.signature().arguments;
    const auto &results = kernel.signature().results;
    if (arguments.size() < 2 || !arguments[0].isTensor ||
        !arguments[1].isTensor || results.size() != 1 || !results[0].isTensor)
      refuse("it must take two rows first, and give one row");
    for (const Parameter &row : std::span(arguments).first(2))
      if (row.dtype != dtype())
        refuse("'" + row.name + "' is " + std::string(nameOf(row.dtype)) +
               ", but the result is " + std::string(nameOf(dtype())));
    for (const Parameter &other : std::span(arguments).subspan(2))
      if (!other.defaultBits)
        refuse("MPI has no value for '" + other.name +
               "', which is not a scalar with a default");
    if (results[0].inPlaceOf == 0u)
      refuse("it writes over '" + arguments[0].name +
             "', and MPI lets only the second row be written");
  }

  Call makeCall(const void *lower, void *upper, uint64_t count) const {
    View written = view(upper, dtype(), {count});
    Call call = {{view(lower, dtype(), {count}), written}, {}};
    if (!kernel.signature().results[0].inPlaceOf)
      call.results.emplace_back(std::move(written));
    return call;
  }

  Kernel kernel;
  std::unique_ptr<Stream> stream;
};

/// MPI passes an op's function no context, so each live op has a slot, and each
/// slot a function of its own.
class Slots {
public:
  static constexpr size_t count = 256;

  /// Never destroyed, since a static Op may outlast any other static.
  static Slots &get() {
    static Slots &slots = *new Slots;
    return slots;
  }

  /// The function that runs `combiner` for as long as that lives.
  MPI_User_function *add(const std::shared_ptr<const Combiner> &combiner) {
    static constexpr auto functions =
        []<size_t... slots>(std::index_sequence<slots...>) {
          return std::array<MPI_User_function *, count>{&functionOf<slots>...};
        }(std::make_index_sequence<count>());

    // In turn, so that a request that outlives its Op finds an empty slot.
    std::lock_guard lock(mutex);
    for (size_t tries = 0; tries < count; ++tries) {
      size_t slot = next++ % count;
      if (combiners[slot].expired()) {
        combiners[slot] = combiner;
        return functions[slot];
      }
    }
    throw Error(combiner->name() +
                " cannot be an MPI_Op: " + std::to_string(count) +
                " others are alive, which is the limit");
  }

private:
  template <size_t slot>
  static void functionOf(void *lower, void *upper, int *length,
                         MPI_Datatype *datatype) {
    get().run(slot, lower, upper, *length, *datatype);
  }

  std::shared_ptr<const Combiner> find(size_t slot) {
    std::lock_guard lock(mutex);
    return combiners[slot].lock();
  }

  /// MPI gives this no way to fail, and only some ranks may call it. To return
  /// would hand the others wrong results, so an error ends the job.
  [[gnu::noinline]] void run(size_t slot, const void *lower, void *upper,
                             int length, MPI_Datatype datatype) noexcept {
    std::shared_ptr<const Combiner> combiner;
    try {
      combiner = find(slot);
      if (!combiner)
        throw Error("it was destroyed before its collective ended");
      checkDatatype(datatype, combiner->dtype());
      combiner->combine(lower, upper, length);
    } catch (const std::exception &error) {
      std::fprintf(stderr, "tally::mpi::Op(%s): %s\n",
                   combiner ? combiner->name().c_str() : "", error.what());
      MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
      std::abort();
    }
  }

  std::mutex mutex;
  std::array<std::weak_ptr<const Combiner>, count> combiners;
  size_t next = 0;
};

} // namespace detail::mpi

namespace mpi {

/// The order in which MPI may pass an op's operands.
enum class Order : uint8_t {
  ByRank, ///< The first comes from lower ranks than the second.
  Any,    ///< The kernel commutes, which lets MPI pick faster algorithms.
};

/// An elementwise kernel of two rows, as an MPI_Op on host buffers:
///
///   tally::mpi::Op sum(tally::lib::combineSum.of(tally::DType::BF16));
///   MPI_Allreduce(MPI_IN_PLACE, data, count, sum.datatype(), sum, comm);
///
/// It must outlive the collectives that use it. A datatype that does not hold
/// the kernel's type ends the job, with a message.
class Op {
public:
  /// Compiles all that any collective will need. `threads` is as for openCpu.
  explicit Op(const Kernel &kernel, Order order = Order::ByRank,
              unsigned threads = 1)
      : Op() { // So that the destructor runs if the rest throws.
    using namespace detail::mpi;
    requireRunning();
    combiner = std::make_shared<const Combiner>(kernel, threads);
    check(MPI_Op_create(Slots::get().add(combiner), order == Order::Any, &op),
          "MPI_Op_create");
    chooseDatatype(combiner->dtype());
  }

  Op(Op &&other) noexcept { swap(other); }
  Op &operator=(Op &&other) noexcept {
    Op(std::move(other)).swap(*this);
    return *this;
  }

  ~Op() {
    if (!detail::mpi::isRunning())
      return;
    if (op != MPI_OP_NULL)
      MPI_Op_free(&op);
    if (ownsType)
      MPI_Type_free(&type);
  }

  operator MPI_Op() const & { return op; }
  operator MPI_Op() const && = delete;

  /// That of one element: MPI's own, or for f16, bf16 and fp8 a derived one,
  /// which lives as long as this.
  MPI_Datatype datatype() const { return type; }

private:
  Op() = default;

  void swap(Op &other) noexcept {
    std::swap(combiner, other.combiner);
    std::swap(op, other.op);
    std::swap(type, other.type);
    std::swap(ownsType, other.ownsType);
  }

  void chooseDatatype(DType dtype) {
    using namespace detail::mpi;
    for (auto [predefined, held] : listPredefined())
      if (held == dtype) {
        type = predefined;
        return;
      }
    MPI_Datatype bits = bytesOf(dtype) == 1 ? MPI_UINT8_T : MPI_UINT16_T;
    check(MPI_Type_contiguous(1, bits, &type), "MPI_Type_contiguous");
    ownsType = true;
    check(MPI_Type_set_name(type, derivedNameOf(dtype).c_str()),
          "MPI_Type_set_name");
    check(MPI_Type_commit(&type), "MPI_Type_commit");
  }

  std::shared_ptr<const detail::mpi::Combiner> combiner;
  MPI_Op op = MPI_OP_NULL;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  bool ownsType = false;
};

} // namespace mpi
} // namespace tally

#endif // TALLY_MPI_OP_H

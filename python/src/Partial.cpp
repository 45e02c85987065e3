// tally/Partial.h, on Python's arrays. tally/_partial.py has the public forms.

#include "tally/Partial.h"
#include "python/src/GilRelease.h"
#include "python/src/Invocation.h"
#include "tally/Error.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <mutex>

namespace tally::python {
namespace {

/// A call's operands, which live as long as its rounds go on.
class BoundCall {
public:
  virtual ~BoundCall() = default;

  unsigned roundsLeft() {
    return withoutGil([&] { return split().roundsLeft(); });
  }

  /// All the kernel's results, those in place too.
  nb::list finish() {
    withoutGil([&] { split().finish(); });
    invocation.markWritten();
    nb::list results;
    for (size_t i = 0; i < kernel.signature().results.size(); ++i)
      results.append(invocation.result(i));
    return results;
  }

protected:
  /// `call` has the fields of a KernelCall, up to `out`.
  explicit BoundCall(const nb::tuple &call)
      : kernel(nb::cast<Kernel>(call[0])), call(call),
        invocation(kernel.signature().name, memory) {
    const Signature &signature = kernel.signature();
    auto arguments = nb::cast<nb::tuple>(call[1]);
    if (arguments.size() > signature.arguments.size())
      invocation.fail("takes at most " +
                      std::to_string(signature.arguments.size()) +
                      " arguments, not " + std::to_string(arguments.size()));
    for (size_t i = 0; i < arguments.size(); ++i)
      invocation.addArgument(arguments[i], signature.arguments[i].name);
    invocation.setKernel(kernel, {call[2], bool(nb::bool_(call[3])), call[4],
                                  bool(nb::bool_(call[5]))});
    invocation.setOut(call[6]);
    stream = &invocation.prepare();
    invocation.allocateResults();
  }

  virtual SplitCall &split() = 0;

  /// Without the GIL, only the lock keeps a second thread out.
  template <typename Step>
  std::invoke_result_t<Step> withoutGil(Step step) {
    GilRelease released;
    std::lock_guard lock(mutex);
    return step();
  }

  const Kernel kernel;
  const nb::tuple call;
  Invocation::Memory memory;
  Invocation invocation;
  Stream *stream = nullptr;

private:
  std::mutex mutex;
};

nb::bytes toBytes(const Partial &partial) {
  return nb::bytes(partial.data(), partial.size());
}

std::vector<Partial> toPartials(const std::vector<nb::bytes> &all) {
  std::vector<Partial> partials;
  for (const nb::bytes &bytes : all) {
    const auto *data = static_cast<const std::byte *>(bytes.data());
    partials.emplace_back(data, data + bytes.size());
  }
  return partials;
}

class BoundCutCall final : public BoundCall {
public:
  using Pairs = std::vector<std::pair<uint64_t, uint64_t>>;

  BoundCutCall(const nb::tuple &call, const Pairs &cuts)
      : BoundCall(call), cut(withoutGil([&] {
          return CutCall(kernel, *stream, invocation.call(), toCuts(cuts));
        })) {}

  nb::bytes reduce() {
    return toBytes(withoutGil([&] { return cut.reduce(); }));
  }

  nb::bytes merge(const std::vector<nb::bytes> &all) {
    std::vector<Partial> partials = toPartials(all);
    return toBytes(withoutGil([&] { return cut.merge(partials); }));
  }

  void advance(const std::vector<nb::bytes> &all) {
    std::vector<Partial> partials = toPartials(all);
    withoutGil([&] { cut.advance(partials); });
  }

private:
  static std::vector<Cut> toCuts(const Pairs &pairs) {
    std::vector<Cut> cuts;
    for (auto [first, length] : pairs)
      cuts.push_back({first, length});
    return cuts;
  }

  SplitCall &split() override { return cut; }

  CutCall cut;
};

bool isDense(const View &view) {
  auto step = int64_t(1);
  for (size_t i = view.strides.size(); i-- > 0; step *= int64_t(view.shape[i]))
    if (view.shape[i] != 1 && view.strides[i] != step)
      return false;
  return true;
}

class BoundShardedCall final : public BoundCall {
public:
  BoundShardedCall(const nb::tuple &call, uint64_t first, uint64_t length,
                   uint64_t firstMember)
      : BoundCall(call), sharded(withoutGil([&] {
          return ShardedCall(kernel, *stream, invocation.call(),
                             {first, length, firstMember});
        })) {}

  nb::object reduce() {
    View view{.dtype = DType::U8, .shape = {recordBytes()}};
    nb::object record = invocation.allocate(view);
    withoutGil([&] { sharded.reduce(view.data); });
    return record;
  }

  void advance(nb::handle records) {
    ArrayLibrary *library = libraryOf(records);
    View view;
    std::vector<nb::object> kept;
    if (!library ||
        &deviceAt(library->read(records, view, kept)) != &stream->device() ||
        !view.data || view.dtype != DType::U8 || !isDense(view))
      invocation.fail("the records must be in one dense u8 array, on the "
                      "device of the call");
    uint64_t bytes = 1, each = recordBytes();
    for (uint64_t extent : view.shape)
      bytes *= extent;
    if (each != 0 && bytes % each != 0)
      invocation.fail("a record has " + std::to_string(each) +
                      " bytes, so the records cannot have " +
                      std::to_string(bytes));
    PyObject *array = records.ptr();
    library->orderBefore({&array, 1}, *stream);
    withoutGil([&] { sharded.advance(view.data, each ? bytes / each : 1); });
  }

  bool writesByPosition() const { return sharded.writesByPosition(); }

private:
  uint64_t recordBytes() {
    return withoutGil([&] { return sharded.recordBytes(); });
  }

  SplitCall &split() override { return sharded; }

  ShardedCall sharded;
};

} // namespace

void bindPartial(nb::module_ &module) {
  nb::class_<BoundCall>(module, "SplitCall")
      .def_prop_ro("rounds_left", &BoundCall::roundsLeft)
      .def("finish", [](BoundCall &call) { return nb::tuple(call.finish()); });
  nb::class_<BoundCutCall, BoundCall>(module, "CutCall")
      .def(nb::init<const nb::tuple &, const BoundCutCall::Pairs &>())
      .def("reduce", &BoundCutCall::reduce)
      .def("merge", &BoundCutCall::merge)
      .def("advance", &BoundCutCall::advance);
  nb::class_<BoundShardedCall, BoundCall>(module, "ShardedCall")
      .def(nb::init<const nb::tuple &, uint64_t, uint64_t, uint64_t>())
      .def_prop_ro("writes_by_position", &BoundShardedCall::writesByPosition)
      .def("reduce", &BoundShardedCall::reduce)
      .def("advance", &BoundShardedCall::advance, nb::arg().none());
}

} // namespace tally::python

#include "runtime/capi/Boundary.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

using namespace tally;
using namespace tally::capi;

static_assert(std::endian::native == std::endian::little,
              "a value is copied to and from the first bytes of its word");

template <typename T>
static std::span<const T> toSpan(const T *items, size_t count,
                                 const char *name) {
  return {count == 0 ? items : nonNull(items, name), count};
}

static View toView(const tally_array &array) {
  std::span shape = toSpan(array.shape, array.rank, "its shape");
  std::span strides(array.strides, array.strides ? array.rank : 0);
  return {.data = array.data,
          .dtype = toDType(array.dtype),
          .shape = {shape.begin(), shape.end()},
          .strides = {strides.begin(), strides.end()}};
}

static Scalar toScalar(const tally_array &array) {
  Scalar scalar = {toDType(array.dtype)};
  std::memcpy(&scalar.bits, nonNull(array.data, "its data"),
              bytesOf(scalar.dtype));
  return scalar;
}

static Operand toOperand(const tally_operand &operand) {
  switch (operand.kind) {
  case TALLY_OMITTED:
    return Omitted{};
  case TALLY_ARRAY:
    return toView(operand.array);
  case TALLY_VALUE:
    return toScalar(operand.array);
  case TALLY_LIST: {
    List list;
    for (const tally_array &member :
         toSpan(operand.members, operand.member_count, "its list of members"))
      list.push_back(toView(member));
    return list;
  }
  default:
    throw Error(std::to_string(operand.kind) + " is no kind of operand");
  }
}

/// Kernel::fetch brings the results that a call omits to the host.
static Operand toResult(const tally_operand &operand,
                        const Parameter &parameter) {
  if (operand.kind != TALLY_VALUE)
    return toOperand(operand);
  nonNull(operand.array.data, "its data");
  if (parameter.isTensor)
    throw Error("a tensor cannot be a TALLY_VALUE");
  if (DType dtype = toDType(operand.array.dtype); dtype != parameter.dtype)
    throw Error("it is " + std::string(nameOf(parameter.dtype)) + ", not " +
                std::string(nameOf(dtype)));
  return Omitted{};
}

static std::vector<Operand> toOperands(const Signature &signature,
                                       std::span<const tally_operand> given,
                                       bool areResults) {
  const auto &parameters = areResults ? signature.results : signature.arguments;
  // One too many is left for binding to report.
  std::vector<Operand> operands(given.size());
  for (size_t i = 0; i < std::min(given.size(), parameters.size()); ++i) {
    try {
      operands[i] =
          areResults ? toResult(given[i], parameters[i]) : toOperand(given[i]);
    } catch (const Error &error) {
      throw Error(signature.name +
                  (areResults ? ": result '" : ": argument '") +
                  parameters[i].name + "': " + error.what());
    }
  }
  return operands;
}

static Rows toRows(const tally_call &call) {
  switch (call.rows) {
  case TALLY_WHOLE:
    return Whole{};
  case TALLY_AXES: {
    std::span axes = toSpan(call.axes, call.axis_count, "axes");
    return Axes{{axes.begin(), axes.end()}};
  }
  case TALLY_SEGMENTS:
    try {
      return Segments{toView(call.offsets)};
    } catch (const Error &error) {
      throw Error(std::string("offsets: ") + error.what());
    }
  case TALLY_EACH:
    return Each{};
  default:
    throw Error(std::to_string(call.rows) + " is no kind of rows");
  }
}

static Call toCall(const Kernel &kernel, const tally_call *call) {
  nonNull(call, "call");
  std::span arguments =
      toSpan(call->arguments, call->argument_count, "arguments");
  std::span results = toSpan(call->results, call->result_count, "results");
  return {toOperands(kernel.signature(), arguments, /*areResults=*/false),
          toOperands(kernel.signature(), results, /*areResults=*/true),
          toRows(*call)};
}

static const Kernel &unwrap(const tally_kernel *kernel) {
  return *reinterpret_cast<const Kernel *>(nonNull(kernel, "kernel"));
}

static Stream &unwrap(tally_stream *stream) {
  return *reinterpret_cast<Stream *>(nonNull(stream, "stream"));
}

static void launch(const Kernel &kernel, Stream &stream,
                   const tally_call *given) {
  Call call = toCall(kernel, given);
  std::span results(given->results, given->result_count);
  if (std::ranges::count(results, TALLY_VALUE, &tally_operand::kind) == 0)
    return kernel.launch(stream, call);

  std::vector<Scalar> fetched = kernel.fetch(stream, call);
  const Scalar *next = fetched.data();
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].kind == TALLY_VALUE)
      std::memcpy(results[i].array.data, &next->bits, bytesOf(next->dtype));
    if (!kernel.signature().results[i].isTensor &&
        std::holds_alternative<Omitted>(call.results[i]))
      ++next;
  }
}

tally_status tally_launch(const tally_kernel *kernel, tally_stream *stream,
                          const tally_call *call) {
  return guard([&] { launch(unwrap(kernel), unwrap(stream), call); });
}

tally_status tally_preload(const tally_kernel *kernel, tally_stream *stream,
                           const tally_call *call) {
  return guard([&] {
    unwrap(kernel).preload(unwrap(stream), toCall(unwrap(kernel), call));
  });
}

tally_status tally_synchronize(tally_stream *stream) {
  return guard([&] { unwrap(stream).synchronize(); });
}

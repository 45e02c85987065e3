#include "tally/Results.h"
#include "runtime/CallMaker.h"
#include "runtime/Device.h"
#include "runtime/Numbers.h"
#include "runtime/PlainLaunch.h"

using namespace tally;
using detail::CallMaker;
using Plain = detail::PlainOperand;

/// Results lie in one buffer, each at a multiple of this.
static constexpr size_t resultAlignment = 256;

struct Results::State {
  struct Entry {
    const Parameter *parameter;
    View view;
    size_t offset, bytes;
  };

  /// Gives the entries their addresses.
  void allocate(size_t bytes) {
    memory = StreamImpl::of(stream).borrowMemory(bytes);
    for (Entry &entry : entries) {
      entry.view.device = &stream.device();
      entry.view.data = memory.get() + entry.offset;
    }
  }

  /// Keeps the parameters alive.
  Kernel kernel;
  Stream &stream;
  std::vector<Entry> entries = {};
  Buffer memory = {};
};

[[noreturn]] static void fail(const Kernel &kernel, const std::string &cause) {
  throw Error(kernel.signature().name + ": " + cause);
}

[[noreturn]] static void failForNoResults() {
  throw Error("there are no results here: each was in place, or went to the "
              "memory that the call gave it");
}

static void checkWanted(const Kernel &kernel, const Parameter &result,
                        DType wanted) {
  if (!holdsAll(wanted, result.dtype))
    fail(kernel, "result '" + result.name + "' is " +
                     std::string(nameOf(result.dtype)) + ", which " +
                     std::string(nameOf(wanted)) + " cannot hold");
}

static void checkCount(const Kernel &kernel, size_t results, size_t wanted) {
  if (results != wanted)
    fail(kernel, std::to_string(wanted) + (wanted == 1 ? " is" : " are") +
                     " asked for, but the number of results without a place "
                     "is " +
                     std::to_string(results));
}

static Scalar widen(const std::byte *element, DType from, DType to) {
  Scalar value = {from, 0};
  std::memcpy(&value.bits, element, bytesOf(from));
  return *fit(value, to);
}

Results CallMaker::allocateUnplaced(Stream &stream) {
  std::shared_ptr<Results::State> state;
  size_t total = 0;
  for (size_t i = 0; i < call.results.size(); ++i) {
    if (!isUnplaced(i))
      continue;
    if (!state)
      state = std::make_shared<Results::State>(Results::State{kernel, stream});
    const View &view = shape(i);
    size_t bytes = bytesOf(view.dtype);
    bool overflows = false;
    for (uint64_t extent : view.shape)
      overflows |= __builtin_mul_overflow(bytes, extent, &bytes);
    if (overflows || bytes > PTRDIFF_MAX - total - resultAlignment)
      fail("result '" + signature.results[i].name + "' is too large to store");
    state->entries.push_back({&signature.results[i], view, total, bytes});
    total += (bytes + resultAlignment - 1) / resultAlignment * resultAlignment;
  }
  Results results;
  if (!state)
    return results;

  state->allocate(total);
  for (const Results::State::Entry &entry : state->entries)
    call.results[entry.parameter - signature.results.data()] = entry.view;
  results.count = state->entries.size();
  results.state = std::move(state);
  return results;
}

static bool isUnplaced(const Parameter &result, const Plain *place) {
  return !result.inPlaceOf && (!place || place->kind == Plain::Kind::Omitted);
}

std::optional<Results> CallMaker::allocateAndLaunch(const Kernel &kernel,
                                                    Stream &stream,
                                                    binding::PlainCall &call) {
  const Signature &signature = kernel.signature();
  const Plain **places = &call.operands[signature.arguments.size()];
  std::shared_ptr<Results::State> state;
  for (const Plain **place = places;
       const Parameter &result : signature.results) {
    if (!::isUnplaced(result, *place++))
      continue;
    if (result.isTensor)
      return std::nullopt;
    if (!state)
      state = std::make_shared<Results::State>(Results::State{kernel, stream});
    state->entries.push_back({&result,
                              {.dtype = result.dtype, .shape = {}},
                              state->entries.size() * resultAlignment,
                              bytesOf(result.dtype)});
  }
  if (!state)
    return launchPlain(kernel, stream, call) ? std::optional(Results())
                                             : std::nullopt;

  state->allocate(state->entries.size() * resultAlignment);
  std::vector<Plain> allocated;
  allocated.reserve(state->entries.size());
  for (const auto &[parameter, view, offset, bytes] : state->entries)
    places[parameter - signature.results.data()] = &allocated.emplace_back(
        Plain{Plain::Kind::Element, view.dtype, false,
              reinterpret_cast<uintptr_t>(view.data), 1});
  if (!launchPlain(kernel, stream, call))
    return std::nullopt;
  Results results;
  results.count = state->entries.size();
  results.state = std::move(state);
  return results;
}

Results Results::operator[](size_t position) const {
  if (!state)
    failForNoResults();
  if (position >= count)
    fail(state->kernel, "there is no result " + std::to_string(position) +
                            " among " + std::to_string(count));
  Results one = *this;
  one.first += position;
  one.count = 1;
  return one;
}

Results Results::operator[](std::string_view name) const {
  if (!state)
    failForNoResults();
  std::string names;
  for (size_t i = 0; i < count; ++i) {
    const std::string &candidate = state->entries[first + i].parameter->name;
    if (candidate == name)
      return (*this)[i];
    names += (i ? ", " : "") + candidate;
  }
  fail(state->kernel, "there is no result '" + std::string(name) +
                          "' here; those without a place are " + names);
}

const View &Results::view() const {
  if (!state)
    failForNoResults();
  if (count != 1)
    fail(state->kernel,
         "there are " + std::to_string(count) + " results; pick one with []");
  return state->entries[first].view;
}

Argument::Argument(const Results &result) : Argument(result.view()) {
  owner = {result.state, &result.state->stream};
}

size_t Results::countElements(std::source_location where) const try {
  size_t elementBytes = bytesOf(view().dtype);
  return state->entries[first].bytes / elementBytes;
} catch (const Error &error) {
  detail::blame(where, error);
}

void Results::readElements(DType dtype, void *host,
                           std::source_location where) const try {
  const auto &[parameter, view, offset, bytes] = state->entries[first];
  checkWanted(state->kernel, *parameter, dtype);
  if (dtype == view.dtype)
    return state->stream.download(host, view.data, bytes);

  std::vector<std::byte> stored(bytes);
  state->stream.download(stored.data(), view.data, bytes);
  auto *next = static_cast<std::byte *>(host);
  for (size_t at = 0; at < bytes; at += bytesOf(view.dtype)) {
    Scalar value = widen(&stored[at], view.dtype, dtype);
    std::memcpy(next, &value.bits, bytesOf(dtype));
    next += bytesOf(dtype);
  }
} catch (const Error &error) {
  detail::blame(where, error);
}

void Results::readScalars(std::span<Scalar> values,
                          std::source_location where) const try {
  if (!state)
    failForNoResults();
  checkCount(state->kernel, count, values.size());
  std::span entries = std::span(state->entries).subspan(first, count);
  for (size_t i = 0; i < count; ++i) {
    checkWanted(state->kernel, *entries[i].parameter, values[i].dtype);
    if (entries[i].bytes != bytesOf(entries[i].view.dtype))
      fail(state->kernel, "result '" + entries[i].parameter->name +
                              "' is an array; ask for a std::vector");
  }
  size_t start = entries.front().offset;
  std::vector<std::byte> stored(entries.back().offset + entries.back().bytes -
                                start);
  state->stream.download(stored.data(), entries.front().view.data,
                         stored.size());
  for (size_t i = 0; i < count; ++i)
    values[i] = widen(&stored[entries[i].offset - start], entries[i].view.dtype,
                      values[i].dtype);
} catch (const Error &error) {
  detail::blame(where, error);
}

/// Checks, before anything is written, that the results will suit `wanted`.
static void checkFetch(const Kernel &kernel, const CallMaker &maker,
                       std::span<const Scalar> wanted, bool wantsArray) {
  const std::vector<Parameter> &results = kernel.signature().results;
  size_t unplaced = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    if (!maker.isUnplaced(i))
      continue;
    if (results[i].isTensor && !wantsArray)
      fail(kernel, "result '" + results[i].name +
                       "' is an array; give it a place with out(), or ask for "
                       "a std::vector");
    if (unplaced < wanted.size())
      checkWanted(kernel, results[i], wanted[unplaced].dtype);
    ++unplaced;
  }
  checkCount(kernel, unplaced, wanted.size());
}

Results detail::launchForArray(const Kernel &kernel, CallSite site,
                               std::span<Argument> arguments,
                               DType wanted) try {
  CallMaker maker(kernel, &site.stream, arguments);
  checkFetch(kernel, maker, std::array{Scalar{wanted}}, /*wantsArray=*/true);
  return maker.launch(site.stream);
} catch (const Error &error) {
  blame(site.where, error);
}

/// Whether the results that a call omits have just the types of `wanted`.
static bool fetchesExactly(const Signature &signature,
                           const binding::PlainCall &call,
                           std::span<const Scalar> wanted) {
  size_t operand = signature.arguments.size(), count = 0;
  for (const Parameter &result : signature.results) {
    if (!isUnplaced(result, call.operands[operand++]))
      continue;
    if (result.isTensor || count == wanted.size() ||
        wanted[count].dtype != result.dtype)
      return false;
    ++count;
  }
  return count == wanted.size();
}

void detail::fetch(const Kernel &kernel, CallSite site,
                   std::span<Argument> arguments,
                   std::span<Scalar> values) try {
  Stream &stream = site.stream;
  const Signature &signature = kernel.signature();
  binding::PlainCall plain;
  if (CallMaker::matchPlain(signature, arguments, plain) &&
      fetchesExactly(signature, plain, values) &&
      fetchPlain(kernel, stream, plain, values))
    return;

  CallMaker maker(kernel, &stream, arguments);
  checkFetch(kernel, maker, values, /*wantsArray=*/false);
  std::vector<Scalar> fetched = kernel.fetch(stream, maker.call);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = *fit(fetched[i], values[i].dtype);
} catch (const Error &error) {
  blame(site.where, error);
}

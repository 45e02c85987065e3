#include "runtime/CallMaker.h"
#include "runtime/PerThread.h"
#include "runtime/PlainLaunch.h"

#include <algorithm>
#include <utility>

using namespace tally;
using detail::CallMaker;
using Plain = detail::PlainOperand;

Argument tally::arg(std::string_view name, Argument value) {
  value.name = name;
  return value;
}

Argument tally::out(std::string_view name, Argument place) {
  return out(arg(name, std::move(place)));
}

void detail::blame(std::source_location where, const Error &error) {
  throw Error(where.file_name() + (":" + std::to_string(where.line())) + ": " +
              error.what());
}

static bool isOmitted(const Operand &operand) {
  return std::holds_alternative<Omitted>(operand);
}

static Operand toOperand(const Plain &plain) {
  if (plain.kind == Plain::Kind::Omitted)
    return Omitted();
  if (plain.kind == Plain::Kind::Number)
    return Scalar{plain.dtype, plain.word};
  size_t rank = plain.kind == Plain::Kind::DenseArray;
  return View{.data = reinterpret_cast<void *>(plain.word),
              .dtype = plain.dtype,
              .shape = std::vector<uint64_t>(rank, plain.count),
              .isReadOnly = plain.isReadOnly};
}

static std::string describe(bool isResult, const Parameter &parameter) {
  return (isResult ? "result '" : "argument '") + parameter.name + "'";
}

CallMaker::CallMaker(const Kernel &kernel, const Stream *stream,
                     std::span<Argument> arguments)
    : call(perThread<Call>()), kernel(kernel), signature(kernel.signature()),
      knownStream(stream) {
  call.arguments.clear();
  call.results.clear();
  call.rows = Whole();
  call.arguments.resize(signature.arguments.size());
  call.results.resize(signature.results.size());
  for (Argument &argument : arguments)
    add(argument);
}

void CallMaker::fail(const std::string &cause) const {
  throw Error(signature.name + ": " + cause);
}

bool CallMaker::isUnplaced(size_t result) const {
  return isOmitted(call.results[result]) &&
         !signature.results[result].inPlaceOf;
}

size_t CallMaker::findSlot(const Argument &argument) {
  bool isResult = argument.isResult;
  const auto &parameters = isResult ? signature.results : signature.arguments;
  const auto &operands = isResult ? call.results : call.arguments;
  const char *noun = isResult ? "result" : "argument";
  auto listNames = [&] {
    std::string names;
    for (const Parameter &parameter : parameters)
      names += (names.empty() ? "" : ", ") + parameter.name;
    return names;
  };

  if (!argument.name) {
    size_t &next = isResult ? nextResult : nextArgument;
    while (next < parameters.size() &&
           !(isResult ? isUnplaced(next) : isOmitted(operands[next])))
      ++next;
    if (next == parameters.size())
      fail(std::string("the call has one ") + noun + " too many; it takes " +
           listNames() + (isResult ? "" : ", and out() marks a result"));
    return next++;
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].name != *argument.name)
      continue;
    if (!isOmitted(operands[i]))
      fail(describe(isResult, parameters[i]) + " is given twice");
    return i;
  }
  fail(std::string("has no ") + noun + " '" + *argument.name + "', only " +
       listNames());
}

void CallMaker::add(Argument &argument) {
  auto *value = argument.value ? &*argument.value : nullptr;
  auto *operand = std::get_if<Operand>(value);
  if (value && !operand && (argument.name || argument.isResult))
    fail("arg(), out() and carry() take one number, array or list");

  if (auto *several = std::get_if<std::vector<Argument>>(value)) {
    for (Argument &one : *several)
      add(one);
    return;
  }
  if (auto *rows = std::get_if<Rows>(value)) {
    if (std::exchange(hasRows, true))
      fail("the call says twice how to find its rows");
    call.rows = std::move(*rows);
    return;
  }

  bool isResult = argument.isResult;
  size_t slot = findSlot(argument);
  const Parameter &parameter =
      (isResult ? signature.results : signature.arguments)[slot];
  if (argument.plain.kind == Plain::Kind::Element && parameter.isTensor)
    fail(describe(isResult, parameter) +
         " is an array, but a pointer has no length; pass a std::span");
  if (argument.owner && knownStream && argument.owner.get() != knownStream)
    fail(describe(isResult, parameter) +
         " is a result of another stream, which may reuse its memory; give "
         "that result a place with out()");
  (isResult ? call.results : call.arguments)[slot] =
      operand ? std::move(*operand) : toOperand(argument.plain);
}

bool CallMaker::matchPlain(const Signature &signature,
                           std::span<const Argument> arguments,
                           binding::PlainCall &call) {
  size_t firstResult = signature.arguments.size();
  size_t end = firstResult + signature.results.size();
  if (end > call.operands.size() || signature.space)
    return false;
  // A fixed size is cleared sooner.
  call.operands = {};
  size_t nextArgument = 0, nextResult = firstResult;
  for (const Argument &argument : arguments) {
    if (argument.value || argument.name)
      return false;
    while (argument.isResult && nextResult < end &&
           signature.results[nextResult - firstResult].inPlaceOf)
      ++nextResult;
    if (argument.isResult ? nextResult == end : nextArgument == firstResult)
      return false;
    call.operands[argument.isResult ? nextResult++ : nextArgument++] =
        &argument.plain;
  }
  call.mayLackResults = nextResult != end;
  return true;
}

View &CallMaker::shape(size_t result) {
  View view = {nullptr, nullptr, signature.results[result].dtype,
               kernel.resultShape(call, result)};
  return call.results[result].emplace<View>(std::move(view));
}

void CallMaker::shapeUnplaced() {
  for (size_t i = 0; i < call.results.size(); ++i)
    if (isUnplaced(i))
      shape(i);
}

Results CallMaker::launch(Stream &stream) {
  Results results = allocateUnplaced(stream);
  kernel.launch(stream, call);
  return results;
}

std::optional<DType>
CallMaker::findDataType(std::span<const Argument> arguments) {
  for (const Argument &argument : arguments) {
    if (argument.isResult)
      continue;
    if (!argument.value) {
      if (argument.plain.kind == Plain::Kind::Element ||
          argument.plain.kind == Plain::Kind::DenseArray)
        return argument.plain.dtype;
      continue;
    }
    const auto *operand = std::get_if<Operand>(&*argument.value);
    if (const auto *view = std::get_if<View>(operand))
      return view->dtype;
    if (const auto *list = std::get_if<List>(operand))
      return commonType(*list);
    if (const auto *several =
            std::get_if<std::vector<Argument>>(&*argument.value))
      if (std::optional<DType> dtype = findDataType(*several))
        return dtype;
  }
  return std::nullopt;
}

void CallMaker::keepOwners(Call &call, std::span<const Argument> arguments) {
  for (const Argument &argument : arguments) {
    if (argument.owner)
      call.owners.push_back(argument.owner);
    if (const auto *several = std::get_if<std::vector<Argument>>(
            argument.value ? &*argument.value : nullptr))
      keepOwners(call, *several);
  }
}

Call detail::makeCall(const Kernel &kernel, std::span<Argument> arguments) {
  CallMaker maker(kernel, nullptr, arguments);
  maker.shapeUnplaced();
  // Not in the thread's own Call, where they could outlive their stream.
  Call call = std::move(maker.call);
  CallMaker::keepOwners(call, arguments);
  return call;
}

void detail::preload(const Kernel &kernel, CallSite site,
                     std::span<Argument> arguments) try {
  kernel.preload(site.stream, makeCall(kernel, arguments));
} catch (const Error &error) {
  blame(site.where, error);
}

Results detail::launch(const Kernel &kernel, CallSite site,
                       std::span<Argument> arguments) try {
  Stream &stream = site.stream;
  binding::PlainCall plain;
  if (CallMaker::matchPlain(kernel.signature(), arguments, plain)) {
    if (!plain.mayLackResults) {
      if (launchPlain(kernel, stream, plain))
        return {};
    } else if (std::optional<Results> results =
                   CallMaker::allocateAndLaunch(kernel, stream, plain)) {
      return std::move(*results);
    }
  }
  return CallMaker(kernel, &stream, arguments).launch(stream);
} catch (const Error &error) {
  blame(site.where, error);
}

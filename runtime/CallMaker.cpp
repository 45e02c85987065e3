#include "runtime/CallMaker.h"
#include "runtime/Call.h"
#include "runtime/IterationSpace.h"
#include "runtime/Numbers.h"
#include "runtime/PerThread.h"

#include <algorithm>
#include <utility>

using namespace tally;
using detail::CallMaker;

Argument tally::arg(std::string_view name, Argument value) {
  value.name = name;
  return value;
}

Argument tally::out(Argument place) {
  place.isResult = true;
  return place;
}

Argument tally::out(std::string_view name, Argument place) {
  return out(arg(name, std::move(place)));
}

static bool isOmitted(const Operand &operand) {
  return std::holds_alternative<Omitted>(operand);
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
  auto *operand = std::get_if<Operand>(&argument.value);
  if (!operand && (argument.name || argument.isResult))
    fail("arg(), out() and carry() take one number, array or list");

  if (auto *several = std::get_if<std::vector<Argument>>(&argument.value)) {
    for (Argument &one : *several)
      add(one);
    return;
  }
  if (auto *rows = std::get_if<Rows>(&argument.value)) {
    if (std::exchange(hasRows, true))
      fail("the call says twice how to find its rows");
    call.rows = std::move(*rows);
    return;
  }

  bool isResult = argument.isResult;
  size_t slot = findSlot(argument);
  const Parameter &parameter =
      (isResult ? signature.results : signature.arguments)[slot];
  if (argument.isPointer && parameter.isTensor)
    fail(describe(isResult, parameter) +
         " is an array, but a pointer has no length; pass a std::span");
  if (argument.owner && knownStream && argument.owner != knownStream)
    fail(describe(isResult, parameter) +
         " is a result of another stream, which may reuse its memory; give "
         "that result a place with out()");
  auto *number = std::get_if<Scalar>(operand);
  if (number && !isResult && !parameter.isTensor) {
    std::optional<Scalar> fitted = fit(*number, parameter.dtype);
    if (!fitted)
      fail(explainMisfit(*number, parameter.dtype) + ", the type of " +
           describe(isResult, parameter));
    *number = *fitted;
  }
  (isResult ? call.results : call.arguments)[slot] = std::move(*operand);
}

View &CallMaker::shape(size_t result) {
  const Parameter &parameter = signature.results[result];
  auto isList = [](const Operand &operand) {
    return std::holds_alternative<List>(operand);
  };
  if (parameter.isTensor && std::ranges::any_of(call.arguments, isList))
    fail(describe(true, parameter) + " is a list, so it needs out()");
  View view = {nullptr, nullptr, parameter.dtype,
               signature.space
                   ? resultShapeInSpace(signature, call, result)
                   : resultShape(signature, call, parameter.isTensor)};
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

const Operand *CallMaker::findData(std::span<const Argument> arguments) {
  for (const Argument &argument : arguments) {
    const auto *operand = std::get_if<Operand>(&argument.value);
    if (const auto *several =
            std::get_if<std::vector<Argument>>(&argument.value))
      operand = findData(*several);
    if (operand && !argument.isResult &&
        (std::holds_alternative<View>(*operand) ||
         std::holds_alternative<List>(*operand)))
      return operand;
  }
  return nullptr;
}

Call detail::makeCall(const Kernel &kernel, std::span<Argument> arguments) {
  CallMaker maker(kernel, nullptr, arguments);
  maker.shapeUnplaced();
  return std::move(maker.call);
}

Results detail::launch(const Kernel &kernel, Stream &stream,
                       std::span<Argument> arguments) {
  return CallMaker(kernel, &stream, arguments).launch(stream);
}

#include "runtime/file/Validate.h"

#include "runtime/IterationSpace.h"
#include "runtime/Numbers.h"
#include "tally/Error.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

using namespace tally;

static constexpr unsigned mostRank = 64;
static constexpr unsigned mostThreadsPerGroup = 1024;

static void require(bool holds, const char *fault) {
  if (!holds)
    throw Error(fault);
}

/// Names end up in messages and in the paths of results.
static bool isName(std::string_view name, std::string_view punctuation = "_") {
  return !name.empty() && std::ranges::all_of(name, [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           (c >= '0' && c <= '9') || punctuation.find(c) != punctuation.npos;
  });
}

static bool isRising(const auto &items) {
  return std::ranges::adjacent_find(items, std::greater_equal()) == items.end();
}

static std::vector<Parameter> operandsOf(const Signature &signature) {
  std::vector<Parameter> operands = signature.arguments;
  operands.insert(operands.end(), signature.results.begin(),
                  signature.results.end());
  return operands;
}

static void validateNames(const std::vector<Parameter> &parameters) {
  std::set<std::string_view> names;
  for (const Parameter &parameter : parameters)
    require(isName(parameter.name) && names.insert(parameter.name).second,
            "an operand has a bad or repeated name");
}

static void validateSignature(const Signature &signature) {
  const std::vector<Parameter> &arguments = signature.arguments;
  require(isName(signature.name), "a kernel has a bad name");
  require(std::ranges::any_of(arguments, &Parameter::isTensor) &&
              !signature.results.empty(),
          "a kernel has no tensor argument or no result");
  validateNames(arguments);
  validateNames(signature.results);
  for (const Parameter &argument : arguments)
    require(!argument.inPlaceOf &&
                !(argument.isTensor ? argument.defaultBits.has_value()
                                    : argument.isUnread) &&
                (!argument.isNonNegative ||
                 (!argument.isTensor && isFloat(argument.dtype))),
            "an argument has a property that does not suit it");
  for (const Parameter &result : signature.results) {
    require(!result.defaultBits && !result.isNonNegative && !result.isUnread,
            "a result has a property that does not suit it");
    if (std::optional<unsigned> at = result.inPlaceOf)
      require(*at < arguments.size() && result.isTensor &&
                  arguments[*at].isTensor &&
                  arguments[*at].dtype == result.dtype &&
                  arguments[*at].name == result.name,
              "a result is in place of no argument like it");
  }
  checkSpace(signature);
}

static void validateMix(const std::vector<DType> &mix, RowKind kind,
                        const std::vector<Parameter> &operands,
                        size_t firstResult) {
  require(std::ranges::count_if(operands, &Parameter::isTensor) ==
              std::ssize(mix),
          "a mix must have a type for each tensor");
  auto next = mix.begin();
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].isTensor)
      continue;
    DType declared = operands[i].dtype, stored = *next++;
    bool converts =
        isFloat(stored) == isFloat(declared)
            ? holdsAll(declared, stored)
            : isFloat(declared) && kind == RowKind::Each && i < firstResult;
    if (!converts)
      throw Error("'" + operands[i].name + "' cannot be stored as " +
                  std::string(nameOf(stored)));
  }
}

void tally::validate(const RowForm &form, const Signature &signature) {
  std::vector<Parameter> operands = operandsOf(signature);
  bool isGrid = form.kind == RowKind::Grid;
  bool isList = form.kind == RowKind::Each || form.kind == RowKind::List;

  require(form.elementRank >= 1 && form.elementRank <= mostRank &&
              form.rowRank <= mostRank,
          "elementRank must be from 1 to 64, and rowRank no more");
  require(isGrid || form.rowRank == (form.kind == RowKind::List ? 0 : 1),
          "rowRank must be 1 for segments and each, and 0 for a list");
  require(form.steppings.empty() || form.steppings.size() == operands.size(),
          "steppings must have one for each argument and result");
  require((isGrid && form.rowRank != 0) ||
              std::ranges::count(form.steppings, Stepping::Across) == 0,
          "only the rows of a grid can lie across");
  require(form.kind == RowKind::Segments
              ? !isFloat(form.offsets) && bytesOf(form.offsets) >= 4
              : form.offsets == RowForm().offsets,
          "only segments have offsets, which are integers of 32 or 64 bits");

  require(isList || form.mixes.empty(), "only a list has mixes");
  for (const std::vector<DType> &mix : form.mixes)
    validateMix(mix, form.kind, operands, signature.arguments.size());
  for (unsigned at : form.floatFlags)
    require(at < operands.size() && !operands[at].isTensor &&
                operands[at].dtype == DType::Bool,
            "floatFlags must be the positions of bool scalars");
  require(isRising(form.mixes) && isRising(form.floatFlags),
          "mixes and floatFlags must be in rising order");
}

/// Whether the term at `position` asks only for what is there.
static bool isInRange(const Term &term, size_t position, const RowForm &form,
                      const Signature &signature) {
  size_t arguments = signature.arguments.size();
  size_t results = signature.results.size();
  size_t dimensions = form.isFlat() ? 0 : form.rowRank + form.elementRank;
  using enum Term::Kind;
  switch (term.kind) {
  case Constant:
  case Count:
  case First:
  case Length:
  case Scratch:
  case StatesIn:
  case StateCount:
  case StateOut:
  case Rows:
  case Offsets:
  case Table:
  case Status:
    return true;
  case ArgumentAddress:
  case ArgumentBits:
    return term.a < arguments;
  case ResultAddress:
    return term.a < results;
  case Extent:
    return term.a < dimensions;
  case Stride:
    return term.a < (arguments + results) * dimensions;
  case Add:
  case Mul:
  case CeilDiv:
  case Max:
  case And:
  case Or:
    return term.a < position && term.b < position;
  case CeilPowerOfTwo:
  case Relay:
    return term.a < position;
  }
  return false;
}

static void validatePlan(const Plan &plan, const Variant &variant,
                         const Signature &signature) {
  auto isTerm = [&](TermId term) { return term < plan.terms.size(); };
  for (size_t i = 0; i < plan.terms.size(); ++i)
    require(isInRange(plan.terms[i], i, variant.form, signature),
            "a term refers to what is not there");
  require(isTerm(plan.guard) && isTerm(plan.scratchBytes),
          "a plan refers to a term that is not there");
  for (const Launch &launch : plan.launches) {
    require(launch.function < variant.functions.size(),
            "a launch refers to a function that is not there");
    require(isTerm(launch.groups) &&
                std::ranges::all_of(launch.arguments, isTerm),
            "a launch refers to a term that is not there");
    require(launch.arguments.size() <= mostLaunchArguments &&
                launch.threadsPerGroup >= 1 &&
                launch.threadsPerGroup <= mostThreadsPerGroup,
            "a launch has too many arguments, or a bad number of threads");
  }
}

static void validateVariant(const Variant &variant,
                            const Signature &signature) {
  validate(variant.form, signature);
  require(!variant.code.empty(), "a variant has no code");
  for (const std::string &function : variant.functions)
    require(isName(function, "_$."), "a function has a bad name");
  validatePlan(variant.whole, variant, signature);
  if (const std::optional<PiecePlans> &pieces = variant.pieces) {
    require(pieces->stateBytes != 0, "a state has no size");
    for (const Plan *plan : {&pieces->subtree, &pieces->merge, &pieces->finish})
      validatePlan(*plan, variant, signature);
  }
}

void tally::validate(const ExecutableFile &file) {
  require(!file.executables.empty(), "it holds no kernel");
  std::map<std::string, const Signature *> kernels;
  for (const Executable &executable : file.executables) {
    const Signature &signature = executable.signature;
    validateSignature(signature);
    auto known = kernels.emplace(describeKernel(signature), &signature).first;
    require(*known->second == signature,
            "two kernels have one name and element type");
    // The cache also keeps signatures alone.
    if (executable.variants.empty())
      continue;
    require(executable.target == "cpu" || architectureOf(executable.target),
            "a target is unknown");
    for (const std::string &feature : executable.features)
      require(isName(feature, ".-"), "a feature has a bad name");
    for (const Variant &variant : executable.variants)
      validateVariant(variant, signature);
  }
}

std::optional<unsigned> tally::architectureOf(std::string_view target) {
  if (!target.starts_with("sm_"))
    return std::nullopt;
  unsigned number = 0;
  const char *last = target.data() + target.size();
  auto [end, error] = std::from_chars(target.data() + 3, last, number);
  if (error != std::errc() || end != last)
    return std::nullopt;
  return number;
}

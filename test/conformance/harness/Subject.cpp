#include "test/conformance/harness/Subject.h"
#include "tally/Error.h"
#include "test/conformance/harness/Tiles.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

using namespace conformance;
using namespace tally;

Subject::Subject(const std::string &text)
    : compiled(Kernel::fromSource(text, "subject.mlir")), reference(text) {}

Subject::Subject(const Kernel &libraryKernel)
    : compiled(libraryKernel), reference(libraryKernel.source()) {}

Subject::Subject(const std::string &libraryName, DType dtype)
    : Subject(Kernel::fromLibrary(libraryName, dtype)) {}

Subject Subject::withSchedule(const std::string &text) const {
  Subject scheduled = *this;
  if (!text.empty()) {
    scheduled.compiled = tally::withSchedule(compiled, text);
    scheduled.schedule = text;
  }
  return scheduled;
}

Subject Subject::withMapping(const TileMapping &mapping) const {
  Subject mapped = *this;
  mapped.compiled = tally::withMapping(compiled, mapping);
  return mapped;
}

bool Subject::expectRefusalIfDue(Stream &stream) const {
  if (!isTile(stream))
    return false;
  std::vector<std::string> causes;
  for (std::string type : {"f64", "bf16", "f8E4M3FN", "f8E5M2"})
    if (compiled.source().find(type) != std::string::npos)
      causes.push_back("has no " + type);
  if (causes.empty())
    return false;

  Arrays zeros(signature().arguments.size(), {0});
  std::string message = "the kernel was accepted";
  try {
    compiled.launch(stream, Operands(stream, signature(), zeros).call);
  } catch (const Error &error) {
    message = error.what();
  }
  EXPECT_TRUE(std::ranges::any_of(causes, [&](const std::string &cause) {
    return message.find(cause) != std::string::npos;
  })) << message;
  return true;
}

void Subject::stopIfRefused(Stream &stream) const {
  if (expectRefusalIfDue(stream))
    throw RightlyRefused();
}

Sample Subject::sample(Arrays arguments) const {
  arguments.resize(signature().arguments.size());
  Arrays expected = reference.run(arguments);
  return {std::move(arguments), std::move(expected)};
}

Sample Subject::sample(Random &random, size_t size, Flavour flavour) const {
  return sample(random.arguments(signature(), size, flavour));
}

bool conformance::matches(DType dtype, uint64_t actual, uint64_t expected) {
  return actual == expected ||
         (isFloat(dtype) && expected == canonicalNaN(dtype) &&
          std::isnan(decode(dtype, actual)));
}

/// The scalar arguments, and element `index` of each row.
static std::string describeArguments(const Signature &signature,
                                     const Arrays &arguments, size_t index) {
  std::string text;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Parameter &parameter = signature.arguments[i];
    if (arguments[i].empty())
      continue;
    text += "\n  " + parameter.name;
    if (parameter.isTensor)
      text += "[" + std::to_string(index) + "]";
    text += " = " + describe(parameter.dtype,
                             arguments[i][parameter.isTensor ? index : 0]);
  }
  return text;
}

void Subject::expectResults(const Sample &sample, const Arrays &results) const {
  for (size_t i = 0; i < sample.expected.size(); ++i) {
    const Parameter &result = signature().results[i];
    ASSERT_EQ(results[i].size(), sample.expected[i].size()) << result.name;
    auto [actual, expected] = std::ranges::mismatch(
        results[i], sample.expected[i],
        [&](uint64_t a, uint64_t b) { return matches(result.dtype, a, b); });
    if (actual == results[i].end())
      continue;
    size_t index = actual - results[i].begin();
    ADD_FAILURE() << result.name << '[' << index << "] is "
                  << describe(result.dtype, *actual) << ", not "
                  << describe(result.dtype, *expected)
                  << describeArguments(signature(), sample.arguments, index);
  }
}

Arrays Subject::run(Stream &stream, Arrays arguments,
                    Placement placement) const {
  stopIfRefused(stream);
  arguments.resize(signature().arguments.size());
  Operands operands(stream, signature(), arguments, placement);
  compiled.launch(stream, operands.call);
  return operands.collect();
}

void Subject::expectConforms(Stream &stream, const Sample &sample,
                             Placement placement) const {
  if (testing::Test::HasFailure())
    return;
  SCOPED_TRACE(testing::Message()
               << "size " << lengthOf(signature(), sample.arguments) << ", "
               << placement.describe() << ", " << stream.device().description()
               << ", " << (schedule.empty() ? "default schedule" : schedule));
  // GoogleTest would catch this only after the traces are gone.
  try {
    expectResults(sample, run(stream, sample.arguments, placement));
  } catch (const Error &error) {
    ADD_FAILURE() << error.what();
  }
}

Arrays Subject::runBoth(Stream &stream, const Arrays &arguments) const {
  if (expectRefusalIfDue(stream))
    return sample(arguments).expected;
  Arrays results = run(stream, arguments);
  expectResults(sample(arguments), results);
  return results;
}

#include "test/conformance/random/Failure.h"
#include "test/conformance/harness/RowMap.h"
#include "test/conformance/harness/Tiles.h"

#include <sstream>

using namespace conformance;
using namespace tally;

std::optional<Failure> conformance::findFailure(const Case &given,
                                                const Rig &rig) {
  Runner runner(given, rig);
  for (const RandomCall &call : given.calls) {
    Scene scene = runner.makeScene(call);
    if (std::optional<Fault> fault = runner.run(scene)) {
      Case failing = given;
      failing.calls = {call};
      return Failure{std::move(failing), std::move(scene), std::move(*fault)};
    }
  }
  return std::nullopt;
}

static std::string describeData(const Scene &scene) {
  constexpr size_t valuesShown = 24;
  std::ostringstream text;
  size_t values = 0;
  RowMap map(scene);
  for (size_t operand = 0; operand < scene.signature.arguments.size();
       ++operand) {
    const Parameter &parameter = scene.parameter(operand);
    if (std::holds_alternative<Omitted>(scene.operands[operand]))
      text << "\n  " << parameter.name << " is left out";
    if (const auto *scalar = std::get_if<Scalar>(&scene.operands[operand]))
      text << "\n  " << parameter.name << " = "
           << describe(scalar->dtype, scalar->bits) << ", by value";
    for (size_t row = 0; row < map.size(); ++row) {
      size_t index = 0;
      for (const Run &run : map.runsOf(operand, row))
        for (uint64_t bits : scene.image.read({run})) {
          if (bits != 0 && ++values <= valuesShown)
            text << "\n  " << parameter.name << '[' << index << "] of row "
                 << row << " = " << describe(run.dtype, bits);
          ++index;
        }
    }
  }
  if (values > valuesShown)
    text << "\n  and " << values - valuesShown << " more";
  return text.str();
}

std::string Failure::describe() const {
  std::ostringstream text;
  text << fault.message << "\n\n" << failing.text << '\n';
  if (failing.machine)
    text << "machine: " << failing.machine->machine
         << (failing.machine->checking ? ", checking" : "")
         << conformance::describe(failing.mapping());
  else
    text << "schedule: "
         << (failing.schedule.empty() ? "the target's own" : failing.schedule);
  text << "\ncall: " << scene.describe()
       << "\ndata, which is otherwise zero:" << describeData(scene) << '\n';
  return text.str();
}

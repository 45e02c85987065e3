// Text from a command line. The first word of an input says what the rest is.

#include "compiler/targets/tile/MappingJson.h"
#include "runtime/file/FormText.h"
#include "runtime/file/Validate.h"
#include "test/fuzz/Fuzzer.h"
#include "tools/formats/Json.h"
#include "tools/formats/ScalarText.h"
#include "tools/formats/Text.h"
#include "tools/tally/SampleCall.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace tally;
using namespace tally::formats;
using namespace tally::fuzz;
using llvm::StringRef;

static const Kernel &getSum() {
  static const Kernel sum = Kernel::fromLibrary("sum", DType::F32);
  return sum;
}

static void readScalar(StringRef text) {
  auto [type, value] = text.split(' ');
  Scalar scalar = parseScalar(value, parseDType(type));
  require(accepts([&] {
            require(parseScalar(formatScalar(scalar), scalar.dtype).bits ==
                        scalar.bits,
                    "a printed scalar reads back");
          }),
          "a printed scalar is accepted");
}

static void readForm(StringRef text) {
  RowForm form = parseForm(text);
  validate(form, getSum().signature());
  require(parseForm(formatForm(form)) == form, "a printed form reads back");
  emitVariant(getSum(), "cpu", Format::Mlir, {form});
}

static void readSettings(StringRef text) {
  std::vector<std::string> words;
  for (StringRef word : llvm::split(text, ' '))
    words.push_back(word.str());
  cli::Arguments arguments(words);
  auto types = cli::takeListTypes(arguments);
  if (types)
    cli::joinTypes(*types);
  const Signature &signature = getSum().signature();
  cli::SampleCall sample(arguments, signature, types);
  sample.keyFor(signature, /*keepsMemberTypes=*/true);
  accepts([&] { sample.tileRowsFor(signature); });
}

static void readSchedule(StringRef text) {
  auto [target, schedule] = text.split(' ');
  withSchedule(getSum(), schedule.str()).emit(target.str(), Format::Mlir);
}

static void readMachine(StringRef text) {
  planForTiles(getSum(), text.str(), 5000);
}

static void readMapping(StringRef text) {
  auto mapping = mlir::tally::parseMapping(parseJson(text));
  if (!mapping)
    fail("{0}", toString(mapping.takeError()));
  planForTiles(withMapping(getSum(), *mapping),
               "ipu<tiles = 4, workers = 6, memory = 32768, reserve = 4096>",
               100);
}

static void readCacheSize(StringRef text) {
  setenv("TALLY_CACHE_SIZE", text.str().c_str(), /*overwrite=*/1);
  llvm::scope_exit restore([] { unsetenv("TALLY_CACHE_SIZE"); });
  Kernel::fromLibrary("sum", DType::F32);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::pair words = StringRef(asText(data, size)).split(' ');
  auto *read = llvm::StringSwitch<void (*)(StringRef)>(words.first)
                   .Case("scalar", readScalar)
                   .Case("form", readForm)
                   .Case("settings", readSettings)
                   .Case("schedule", readSchedule)
                   .Case("machine", readMachine)
                   .Case("mapping", readMapping)
                   .Case("cache", readCacheSize)
                   .Default(nullptr);
  wasAccepted = read && accepts([&] { read(words.second); });
  return 0;
}

// Stands in for libFuzzer: runs each file once, and says what became of it.

#include "test/fuzz/Fuzzer.h"

#include <fstream>
#include <iterator>
#include <span>
#include <vector>

using namespace tally::fuzz;

int main(int argc, char **argv) {
  for (const char *path : std::span(argv, argc).subspan(1)) {
    std::printf("%s: ", path);
    std::fflush(stdout);
    std::ifstream file(path, std::ios::binary);
    require(file.is_open(), "the file opens");
    std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
    std::puts(wasAccepted ? "accepted" : "refused");
  }
}

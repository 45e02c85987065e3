#ifndef TALLY_TEST_CONFORMANCE_HARNESS_STAGEDSCENE_H
#define TALLY_TEST_CONFORMANCE_HARNESS_STAGEDSCENE_H

#include "test/conformance/harness/RowMap.h"
#include "test/conformance/harness/Subject.h"

namespace conformance {

/// Mostly data in which every element counts towards a result.
inline constexpr std::array usualMix = {
    Flavour::Wide,   Flavour::Wide,    Flavour::Wide,  Flavour::Tame,
    Flavour::Needle, Flavour::Special, Flavour::Sparse};

/// Gives each row random arguments, of any of these flavours. Rows of one
/// length share a few sets of them, so that the interpreter can vouch for very
/// many.
void fill(Scene &scene, Random &random,
          std::span<const Flavour> mix = usualMix);

/// Gives one row these arguments. An empty array leaves its argument as it is.
void setRow(Scene &scene, size_t row, const Arrays &arguments);

/// A scene in a device's memory. The scene must outlive it.
class StagedScene {
public:
  StagedScene(tally::Stream &stream, const Scene &scene);

  /// Waits for the results of each row. Fails the test if any other byte has
  /// changed.
  std::vector<Arrays> collect() const;

  /// As `collect`, and fails the test unless the results are the interpreter's.
  void expectConforms(const Subject &subject) const;

  /// Expects this many passes over memory, on a device that counts them.
  void expectPasses(const Subject &subject, unsigned passes) const;

  tally::Call call;

private:
  using Visitor = std::function<void(size_t row, Arrays results)>;
  void forEachRow(const Visitor &visit) const;
  /// Fails the test at the first difference, and then gives false.
  bool expectRow(size_t row, const Arrays &actual,
                 const Arrays &expected) const;
  tally::View view(const Region &region) const;

  tally::Stream &stream;
  const Scene &scene;
  RowMap map;
  tally::Buffer memory;
};

/// Launches the kernel on a scene, and gives the results of each row.
std::vector<Arrays> run(const Subject &subject, tally::Stream &stream,
                        const Scene &scene);

/// Launches the kernel on a scene, and compares. Does nothing once the test has
/// failed, so that one fault prints one report.
void expectConforms(const Subject &subject, tally::Stream &stream,
                    const Scene &scene);

/// The same, once the scene is filled.
void expectConforms(const Subject &subject, tally::Stream &stream, Scene scene,
                    Random &random);

/// Expects an Error that holds these words.
void expectError(const std::string &words, const std::function<void()> &action);

/// Expects the launch to raise one, and to write nothing.
void expectRefused(const Subject &subject, tally::Stream &stream,
                   const Scene &scene, const std::string &words);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_STAGEDSCENE_H

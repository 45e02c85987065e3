#include "test/conformance/harness/Operands.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

using namespace conformance;
using namespace tally;

/// An odd multiple of 16, so that no operand is better aligned than it need be.
static constexpr size_t guardBytes = 256 + 16;

Placement Placement::choose(Random &random, Start start) {
  return {.start = start,
          .scalarsOnDevice = !random.oneIn(3),
          .resultsOnArguments = random.oneIn(2)};
}

std::string Placement::describe() const {
  constexpr std::array names = {"aligned", "one element in", "one byte in"};
  std::string text = names[static_cast<size_t>(start)];
  if (furtherBytes != 0)
    text += " and " + std::to_string(furtherBytes) + " bytes";
  if (onlyOperand)
    text += " (operand " + std::to_string(*onlyOperand) + " only)";
  text += scalarsOnDevice ? ", scalars on the device" : ", scalars by value";
  return resultsOnArguments ? text + ", results on arguments" : text;
}

size_t conformance::lengthOf(const Signature &signature,
                             const Arrays &arguments) {
  auto row = std::ranges::find(signature.arguments, true, &Parameter::isTensor);
  return arguments[row - signature.arguments.begin()].size();
}

Operands::Slot Operands::reserve(const Parameter &parameter, size_t position,
                                 uint8_t filler) {
  Slot slot = {parameter.name, image.size() + guardBytes,
               parameter.isTensor ? length : 1, bytesOf(parameter.dtype)};
  if (placement.onlyOperand.value_or(position) == position)
    slot.offset +=
        shiftOf(placement.start, parameter.dtype) + placement.furtherBytes;
  image.resize((slot.end() + guardBytes) / 32 * 32, filler);
  return slot;
}

void Operands::placeArguments(const Arrays &arguments) {
  argumentSlots.resize(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Parameter &parameter = signature.arguments[i];
    if (!parameter.isTensor &&
        (arguments[i].empty() || !placement.scalarsOnDevice))
      continue;
    Slot slot = reserve(parameter, i, argumentFiller);
    for (size_t j = 0; j < slot.count; ++j)
      std::memcpy(&image[slot.offset + j * slot.elementBytes], &arguments[i][j],
                  slot.elementBytes);
    argumentSlots[i] = slot;
  }
}

static bool mayLieOn(const Parameter &result, const Parameter &argument) {
  return result.isTensor == argument.isTensor &&
         (result.isTensor ? bytesOf(result.dtype) == bytesOf(argument.dtype)
                          : result.dtype == argument.dtype);
}

void Operands::placeResults() {
  std::vector<std::optional<Slot>> unclaimed = argumentSlots;
  for (const Parameter &result : signature.results)
    if (result.inPlaceOf)
      unclaimed[*result.inPlaceOf].reset();

  auto place = [&](const Parameter &result) {
    if (result.inPlaceOf)
      return *argumentSlots[*result.inPlaceOf];
    if (placement.resultsOnArguments)
      for (size_t i = 0; i < unclaimed.size(); ++i)
        if (unclaimed[i] && mayLieOn(result, signature.arguments[i]))
          return *std::exchange(unclaimed[i], std::nullopt);
    return reserve(result, argumentSlots.size() + resultSlots.size(),
                   resultFiller);
  };
  for (const Parameter &result : signature.results)
    resultSlots.push_back(place(result));
}

View Operands::view(const Parameter &parameter, const Slot &slot) const {
  return {&stream.device(), memory.get() + slot.offset, parameter.dtype,
          parameter.isTensor ? Array{length} : Array{}};
}

Operands::Operands(Stream &stream, Signature kernelSignature,
                   const Arrays &arguments, Placement placement)
    : stream(stream), signature(std::move(kernelSignature)),
      placement(placement), length(lengthOf(signature, arguments)) {
  placeArguments(arguments);
  placeResults();
  memory = stream.device().allocate(image.size());
  stream.upload(memory.get(), image.data(), image.size());

  call.arguments.resize(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    DType dtype = signature.arguments[i].dtype;
    if (argumentSlots[i])
      call.arguments[i] = view(signature.arguments[i], *argumentSlots[i]);
    else if (!arguments[i].empty())
      call.arguments[i] = Scalar{
          dtype, dtype == DType::Bool ? arguments[i][0] != 0 : arguments[i][0]};
  }
  call.results.resize(resultSlots.size());
  for (size_t i = 0; i < resultSlots.size(); ++i)
    if (!signature.results[i].inPlaceOf)
      call.results[i] = view(signature.results[i], resultSlots[i]);
}

std::string Operands::locate(size_t offset) const {
  std::vector<std::optional<Slot>> slots = argumentSlots;
  slots.insert(slots.end(), resultSlots.begin(), resultSlots.end());
  auto owner =
      std::ranges::find_if(slots, [&](const std::optional<Slot> &slot) {
        return slot && offset + guardBytes >= slot->offset &&
               offset < slot->end() + guardBytes / 2;
      });
  if (owner == slots.end())
    return "a guard byte";
  return "byte " +
         std::to_string(static_cast<int64_t>(offset - (*owner)->offset)) +
         " from the start of '" + (*owner)->name + "'";
}

Arrays Operands::collect() const {
  std::vector<uint8_t> after(image.size());
  stream.download(after.data(), memory.get(), after.size());

  Arrays results;
  for (const Slot &slot : resultSlots) {
    Array &result = results.emplace_back(slot.count);
    for (size_t i = 0; i < slot.count; ++i)
      std::memcpy(&result[i], &after[slot.offset + i * slot.elementBytes],
                  slot.elementBytes);
    std::memcpy(&after[slot.offset], &image[slot.offset],
                slot.end() - slot.offset);
  }
  if (after != image)
    ADD_FAILURE() << "the kernel changed "
                  << locate(std::ranges::mismatch(after, image).in1 -
                            after.begin())
                  << ", which belongs to no result";
  return results;
}

#include "tools/tally/Inputs.h"

#include "tools/formats/Shards.h"
#include "tools/formats/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace tally::formats;

namespace tally::cli {

static TensorFile readWhole(const std::string &path) {
  TensorFile file = readTensorsOrShards(path);
  if (!file.unreadable.empty())
    fail("{0}", file.explain(file.unreadable.front()));
  for (Tensor &tensor : file.tensors)
    tensor = tensor.toLittleEndian();
  return file;
}

/// A list of one tensor serves as an array, since .npy lacks bf16 and fp8.
static void checkIsArray(const TensorFile &file, const llvm::Twine &user) {
  if (file.tensors.size() != 1)
    fail("{0}: holds {1}, but {2} needs one array", printable(file.path),
         countOf(file.tensors.size(), "tensor"), user.str());
}

static void checkHasPartners(const TensorFile &file, const TensorFile &other) {
  for (const Tensor &tensor : file.tensors)
    if (!other.find(tensor.name))
      fail("{0}: has no tensor of that name in {1} to pair with",
           file.locate(tensor.name), printable(other.path));
}

/// All but those that an iteration space fills in.
static llvm::ArrayRef<Parameter> getGiven(const Signature &signature) {
  return llvm::ArrayRef(signature.arguments)
      .drop_back(signature.space ? signature.space->passedExtents.size() : 0);
}

[[noreturn]] static void refuseSetting(const Signature &signature,
                                       llvm::StringRef name) {
  if (name == "dtype" || name == "shape")
    fail("run does not take {0}=; it reads that from the data", name);
  if (name == "accumulator")
    fail("accumulator= is for library kernels; a .mlir file states its types");
  std::vector<std::string> scalars;
  for (const Parameter &argument : getGiven(signature))
    if (!argument.isTensor)
      scalars.push_back(argument.name);
  fail("{0} has no argument '{1}'; {2}", signature.name, name,
       scalars.empty() ? "it takes no scalars"
                       : "its scalars are: " + llvm::join(scalars, ", "));
}

void Inputs::takeSettings(const Signature &signature,
                          const Arguments &arguments) {
  llvm::ArrayRef<Parameter> given = getGiven(signature);
  for (const auto &[name, value] : arguments.settings) {
    const Parameter *argument =
        std::ranges::find(given, name, &Parameter::name);
    if (argument == given.end())
      refuseSetting(signature, name);
    if (argument->isTensor)
      fail("argument '{0}' is a tensor: give its file without {0}=", name);
    if (hasTensorExtension(value))
      checkIsArray(files[name] = readWhole(value), name + "=");
    else
      values[name] = value;
  }
}

/// A function's tensors may have become scalars that differ from row to row, so
/// there files fill whatever has no setting.
void Inputs::takeFiles(const Signature &signature,
                       std::vector<TensorFile> given) {
  std::vector<std::string> names, missing;
  for (const Parameter &argument : getGiven(signature)) {
    if (files.contains(argument.name) || values.contains(argument.name))
      continue;
    if (argument.isTensor || signature.space)
      names.push_back(argument.name);
    else if (!argument.defaultBits)
      missing.push_back(argument.name);
  }
  if (given.size() != names.size())
    fail("{0} takes {1} ({2}), but was given {3}{4}", signature.name,
         countOf(names.size(), "file"), llvm::join(names, ", "), given.size(),
         signature.space && given.size() < names.size()
             ? "; a scalar may also be set as NAME=VALUE"
             : "");
  if (!missing.empty())
    fail("{0} needs argument '{1}': add {1}=VALUE", signature.name,
         missing.front());
  leadName = names.front();
  for (auto [name, file] : llvm::zip(names, given))
    files[name] = std::move(file);
}

/// What in the command takes only arrays, if anything.
static std::string findArrayUser(const Signature &signature,
                                 const RowSettings &rows,
                                 llvm::ArrayRef<TensorFile> files) {
  if (signature.space)
    return signature.name;
  if (!rows.arraySetting().empty())
    return rows.arraySetting().str();
  for (const TensorFile &file : files)
    if (!file.isList)
      return "pairing it with " + printable(file.path);
  return "";
}

Inputs::Inputs(KernelFamily &family, Arguments arguments) {
  family.takeAccumulator(arguments);
  if (arguments.files.empty())
    fail("run needs a .npy or .safetensors file for each tensor argument");
  std::vector<TensorFile> given;
  llvm::transform(arguments.files, std::back_inserter(given), readWhole);

  // The names of the arguments are the same for every type.
  const TensorFile &first = given.front();
  const Signature &signature =
      first.tensors.empty()
          ? family.forList(joinTypes({})).signature()
          : withContext(first.locate(first.tensors.front().name),
                        [&]() -> const Signature & {
                          return family.forList(first.tensors.front().dtype)
                              .signature();
                        });
  RowSettings rows(arguments, signature);
  takeSettings(signature, arguments);

  std::string arrayUser = findArrayUser(signature, rows, given);
  auto isSingle = [](const TensorFile &file) {
    return file.tensors.size() == 1;
  };
  areLists = arrayUser.empty() && (rows.each || family.takesWholeLists() ||
                                   !llvm::all_of(given, isSingle));
  for (const TensorFile &file : given) {
    if (areLists) {
      checkHasPartners(first, file);
      checkHasPartners(file, first);
    } else {
      checkIsArray(file, arrayUser);
    }
  }
  takeFiles(signature, std::move(given));

  axes = rows.axes;
  each = rows.each && areLists;
  if (rows.offsets) {
    offsets = readWhole(*rows.offsets);
    checkIsArray(*offsets, "offsets=");
  }
}

std::vector<std::string> Inputs::paths() const {
  std::vector<std::string> all;
  auto add = [&](const TensorFile &file) {
    all.push_back(file.path);
    llvm::append_range(all, file.shards);
  };
  llvm::for_each(llvm::make_second_range(files), add);
  if (offsets)
    add(*offsets);
  return all;
}

} // namespace tally::cli

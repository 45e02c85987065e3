// Lists of PyTorch's tensors for the kernels of tally.torch. A model has
// hundreds of gradients, new at each step, and the GPU waits while they are
// read.

#include "python/src/ArrayLibrary.h"
#include "python/src/GilRelease.h"
#include "python/src/GradientKernels.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace tally::python {

namespace {
/// How a list's elements are numbered. It refers to no tensor.
class Numbering {
public:
  /// Appends a tensor. If it is dense in any order of its axes, as a
  /// channels-last one is, the view becomes a single run, which is faster.
  void add(size_t position, View &view);

  /// The position of an element's tensor, and its index along each axis.
  std::pair<size_t, std::vector<uint64_t>> locate(uint64_t number) const;

  std::vector<size_t> positions() const;

  void reserve(size_t tensors) {
    members.reserve(tensors);
    axes.reserve(4 * tensors);
  }

private:
  struct Member {
    size_t position, firstAxis, rank;
    uint64_t count;
  };
  struct Axis {
    size_t number;
    uint64_t extent;
  };

  std::vector<Member> members;
  /// Each member's, outermost first.
  std::vector<Axis> axes;
};

/// Float tensors of one device.
class GradientList {
public:
  GradientList(const nb::list &tensors, const std::vector<size_t> &positions);
  GradientList(const GradientList &) = delete;
  GradientList &operator=(const GradientList &) = delete;
  ~GradientList();

  /// The parameters' gradients. Null unless there are some, all on one device,
  /// and all are plain tensors of real numbers.
  static std::unique_ptr<GradientList> gather(const nb::list &parameters);

  /// Takes the arguments after x, which are numbers or tensors on the list's
  /// device. Returns the scalar results as new tensors, with f32 for a bool.
  nb::list launch(GradientPass pass, const nb::args &scalars);

  nb::list tensors;
  nb::object numbering = nb::cast(Numbering());
  /// The kernels' type, which holds those of all the tensors.
  DType dtype = DType::F32;
  bool hasF16 = false;

private:
  explicit GradientList(size_t capacity);

  bool add(nb::handle tensor, size_t position);
  void finish();
  Operand readScalar(nb::handle value, DType type);

  /// The views of a list that is gone, whose memory the next one reuses.
  static inline List spare;

  Numbering &order = nb::cast<Numbering &>(numbering);
  List views = std::exchange(spare, {});
  size_t size = 0;
  DeviceNumber device = host;
  Call call;
  std::vector<nb::object> kept;
};
} // namespace

void Numbering::add(size_t position, View &view) {
  size_t firstAxis = axes.size();
  uint64_t count = 1;
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    axes.push_back({axis, view.shape[axis]});
    count *= view.shape[axis];
  }
  members.push_back({position, firstAxis, view.shape.size(), count});

  std::span own = std::span(axes).subspan(firstAxis);
  auto strideOf = [&](const Axis &axis) { return view.strides[axis.number]; };
  auto isRun = [&] {
    uint64_t expected = bytesOf(view.dtype);
    for (auto axis = own.rbegin(); axis != own.rend(); ++axis) {
      if (axis->extent != 1 && std::cmp_not_equal(strideOf(*axis), expected))
        return false;
      expected *= axis->extent;
    }
    return true;
  };
  if (!view.strides.empty() && count != 0 && !isRun()) {
    std::ranges::sort(own, std::greater(), strideOf);
    if (!isRun()) {
      std::ranges::sort(own, {}, &Axis::number);
      return;
    }
  }
  view.shape.assign(1, count);
  view.strides.clear();
}

std::pair<size_t, std::vector<uint64_t>>
Numbering::locate(uint64_t number) const {
  for (const Member &member : members) {
    if (number >= member.count) {
      number -= member.count;
      continue;
    }
    std::vector<uint64_t> index(member.rank);
    for (size_t i = member.rank; i-- > 0;) {
      const Axis &axis = axes[member.firstAxis + i];
      index[axis.number] = number % axis.extent;
      number /= axis.extent;
    }
    return {member.position, index};
  }
  throw nb::index_error("the list has no element of that number");
}

std::vector<size_t> Numbering::positions() const {
  std::vector<size_t> all(members.size());
  std::ranges::transform(members, all.begin(), &Member::position);
  return all;
}

GradientList::GradientList(size_t capacity) { order.reserve(capacity); }

GradientList::GradientList(const nb::list &tensors,
                           const std::vector<size_t> &positions)
    : GradientList(tensors.size()) {
  for (nb::handle tensor : tensors)
    if (!add(tensor, positions.at(size)))
      throw Error("the gradients of a list must be floats on one device");
  finish();
}

GradientList::~GradientList() {
  if (!call.arguments.empty())
    if (auto *list = std::get_if<List>(call.arguments.data()))
      views = std::move(*list);
  spare = std::move(views);
}

std::unique_ptr<GradientList> GradientList::gather(const nb::list &parameters) {
  struct Constants {
    nb::object grad = intern("grad");
    nb::object plain = nb::module_::import_("torch").attr("Tensor");
  };
  const auto &[grad, plain] = makeOnce<Constants>();

  std::unique_ptr<GradientList> list(new GradientList(parameters.size()));
  for (size_t position = 0; position < parameters.size(); ++position) {
    nb::object gradient = nb::getattr(parameters[position], grad);
    if (gradient.is_none())
      continue;
    try {
      if (!gradient.type().is(plain) || !list->add(gradient, position))
        return nullptr;
    } catch (const Error &) {
      // It is sparse, say. The caller converts it, or says what is wrong.
      return nullptr;
    } catch (const nb::python_error &error) {
      if (!error.matches(errorClass()))
        throw;
      return nullptr;
    }
  }
  if (list->size == 0)
    return nullptr;
  list->finish();
  return list;
}

bool GradientList::add(nb::handle tensor, size_t position) {
  View &view = size < views.size() ? views[size] : views.emplace_back();
  // The sign matters to no norm, check or product.
  DeviceNumber own = pyTorch().readUpToSign(tensor, view, kept);
  if (size++ == 0) {
    device = own;
    dtype = view.dtype;
  }
  if (own != device || !isFloat(view.dtype))
    return false;
  if (view.dtype != dtype && dtype != DType::F64)
    dtype = view.dtype == DType::F64 ? DType::F64 : DType::F32;
  hasF16 |= view.dtype == DType::F16;
  order.add(position, view);
  tensors.append(tensor);
  return true;
}

void GradientList::finish() {
  views.resize(size);
  const Device *owner = &deviceAt(device);
  for (View &view : views)
    view.device = owner;
  // One tensor alone needs no table on the device.
  if (size == 1)
    call.arguments.emplace_back(views.front());
  else
    call.arguments.emplace_back(std::move(views));
}

Operand GradientList::readScalar(nb::handle value, DType type) {
  if (nb::isinstance<nb::int_>(value))
    return Scalar{type, nb::cast<uint64_t>(value)};
  if (nb::isinstance<nb::float_>(value)) {
    auto number = nb::cast<double>(value);
    if (type == DType::F64)
      return Scalar{type, std::bit_cast<uint64_t>(number)};
    return Scalar{type, std::bit_cast<uint32_t>(static_cast<float>(number))};
  }
  View view;
  view.device = &deviceAt(pyTorch().read(value, view, kept));
  return view;
}

nb::list GradientList::launch(GradientPass pass, const nb::args &scalars) {
  const Kernel &kernel = getKernel(pass, dtype);
  const Signature &signature = kernel.signature();
  call.arguments.resize(1);
  for (size_t i = 0; i < scalars.size(); ++i)
    call.arguments.push_back(
        readScalar(scalars[i], signature.arguments.at(i + 1).dtype));

  nb::list results;
  call.results.clear();
  for (const Parameter &result : signature.results) {
    if (result.inPlaceOf) {
      call.results.emplace_back(Omitted());
      continue;
    }
    View view;
    view.device = &deviceAt(device);
    view.dtype = result.dtype == DType::Bool ? DType::F32 : result.dtype;
    results.append(pyTorch().allocate(device, view));
    call.results.emplace_back(std::move(view));
  }

  Stream &stream = currentStream({&pyTorch(), device});
  {
    GilRelease released;
    kernel.launch(stream, call);
  }
  if (signature.results.front().inPlaceOf)
    pyTorch().markWritten(nb::tuple(tensors));
  return results;
}

void bindGradientList(nb::module_ &module) {
  nb::enum_<GradientPass>(module, "GradientPass")
      .value("check", GradientPass::Check)
      .value("unscale", GradientPass::Unscale)
      .value("measure", GradientPass::Measure)
      .value("apply", GradientPass::Apply)
      .value("unscale_and_clip", GradientPass::UnscaleAndClip)
      .value("watch", GradientPass::Watch);

  nb::class_<Numbering>(module, "Numbering")
      .def("locate", &Numbering::locate)
      .def_prop_ro("positions", &Numbering::positions);

  nb::class_<GradientList>(module, "GradientList")
      .def(nb::init<const nb::list &, const std::vector<size_t> &>())
      .def_static("gather", &GradientList::gather)
      .def("launch", &GradientList::launch)
      .def_ro("tensors", &GradientList::tensors)
      .def_ro("numbering", &GradientList::numbering)
      .def_ro("dtype", &GradientList::dtype)
      .def_ro("has_f16", &GradientList::hasF16);
}

} // namespace tally::python

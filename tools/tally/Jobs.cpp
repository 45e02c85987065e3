#include "tools/tally/Jobs.h"

#include "runtime/IterationSpace.h"
#include "runtime/Numbers.h"
#include "tools/formats/ScalarText.h"
#include "tools/formats/Text.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"

using namespace tally::formats;

namespace tally::cli {

[[noreturn]] static void refuseType(const TensorFile &file,
                                    const Tensor &tensor,
                                    const Parameter &argument, DType wanted) {
  fail("{0}: holds {1}, but argument '{2}' takes {3}", file.locate(tensor.name),
       nameOf(tensor.dtype), argument.name, nameOf(wanted));
}

namespace {

class Planner {
public:
  Planner(KernelFamily &family, const Inputs &inputs)
      : family(family), inputs(inputs), lead(inputs.lead()) {}

  std::vector<Job> plan() {
    llvm::MapVector<DType, std::vector<size_t>> byType;
    for (auto [position, tensor] : llvm::enumerate(lead.tensors))
      byType[tensor.dtype].push_back(position);
    // A library kernel that refuses a type should name a tensor of it.
    for (const auto &[dtype, members] : byType)
      withContext(locate(members), [&] { findKernel(dtype); });

    std::vector<Job> jobs;
    if (inputs.each && !byType.empty()) {
      for (const auto &[dtype, members] : byType)
        jobs.push_back(planJob(dtype, members));
      return jobs;
    }
    DType dtype = DType::F32;
    if (family.isLibrary() || byType.size() == 1)
      dtype = withContext(lead.path, [&] {
        return joinTypes(llvm::to_vector(llvm::make_first_range(byType)));
      });
    auto all = llvm::seq(lead.tensors.size());
    return {planJob(dtype, {all.begin(), all.end()})};
  }

private:
  std::string locate(llvm::ArrayRef<size_t> members) const {
    return lead.locate(lead.tensors[members.front()].name);
  }

  const Kernel &findKernel(DType dtype) {
    return inputs.areLists && !inputs.each ? family.forList(dtype)
                                           : family.forType(dtype);
  }

  Job planJob(DType dtype, std::vector<size_t> members) {
    Job job{findKernel(dtype), {}, std::move(members)};
    const Signature &signature = job.kernel.signature();
    for (const Parameter &argument : signature.arguments)
      job.call.arguments.push_back(operandFor(job, argument));
    if (inputs.axes)
      job.call.rows = *inputs.axes;
    else if (inputs.offsets)
      job.call.rows = inputs.offsets->tensors.front();
    else if (inputs.each)
      job.call.rows = Each{};
    job.call.keepsMemberTypes = family.isLibrary();
    return job;
  }

  HostOperand operandFor(const Job &job, const Parameter &argument) const {
    if (auto value = inputs.values.find(argument.name);
        value != inputs.values.end())
      return withContext(
          (inputs.each && !job.members.empty() ? locate(job.members)
                                               : lead.path) +
              ": argument " + quote(argument.name),
          [&] { return parseScalar(value->second, argument.dtype); });
    auto found = inputs.files.find(argument.name);
    if (found == inputs.files.end())
      return Omitted{};
    const TensorFile &file = found->second;
    if (argument.isTensor && inputs.areLists)
      return listFor(job, argument, file);

    const Tensor &tensor = file.tensors.front();
    if (job.kernel.signature().space ? !takesInSpace(argument, tensor.dtype)
                                     : tensor.dtype != argument.dtype)
      refuseType(file, tensor, argument, argument.dtype);
    return inputs.each ? pickRows(job, file) : tensor;
  }

  HostList listFor(const Job &job, const Parameter &argument,
                   const TensorFile &file) const {
    HostList list;
    for (size_t member : job.members) {
      const Tensor &tensor = list.emplace_back(file.tensors[member]);
      DType partner = lead.tensors[member].dtype;
      if (family.isLibrary() && tensor.dtype != partner)
        refuseType(file, tensor, argument, partner);
      // With each=true, the call says which integers it takes for floats.
      bool isSameKind = isFloat(tensor.dtype) == isFloat(argument.dtype);
      if (isSameKind ? !holdsAll(argument.dtype, tensor.dtype)
                     : !inputs.each || isFloat(tensor.dtype))
        refuseType(file, tensor, argument, argument.dtype);
    }
    return list;
  }

  /// The job's own part of a scalar that is given for each tensor of a list.
  Tensor pickRows(const Job &job, const TensorFile &file) const {
    const Tensor &all = file.tensors.front();
    if (all.count() == 1)
      return all;
    if (all.shape != Shape{lead.tensors.size()})
      fail("{0}: has the shape {1}, but each=true needs one value, or one for "
           "each of {2}",
           printable(file.path), formatShape(all.shape),
           countOf(lead.tensors.size(), "tensor"));
    size_t size = bytesOf(all.dtype);
    Bytes bytes = Bytes::create(job.members.size() * size, [&](char *next) {
      for (size_t member : job.members)
        next = llvm::copy(all.bytes.data.substr(member * size, size), next);
    });
    return {all.name, all.dtype, {job.members.size()}, bytes};
  }

  KernelFamily &family;
  const Inputs &inputs;
  const TensorFile &lead;
};

} // namespace

std::vector<Job> planJobs(KernelFamily &family, const Inputs &inputs) {
  return Planner(family, inputs).plan();
}

} // namespace tally::cli

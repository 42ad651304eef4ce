// Running a model on the application's buffers.

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "omlite/ascend/acl/models.h"
#include "omlite/ascend/acl/streams.h"
#include "omlite/ascend/acl/trace.h"
#include "omlite/engine/bindings.h"

namespace omlite::acl {
namespace {

Region RegionFor(const DataBuffer& buffer, const TensorInfo& info, const char* role, size_t index, int code) {
  const std::string name =
      std::string(role) + " " + std::to_string(index) + " ('" + std::string(info.name) + "')";
  if (buffer.size < info.bytes) {
    Fail(code, "%s is %s%s, which takes %zu bytes, but its buffer has %zu", name.c_str(), Name(info.dtype),
         ListText(info.shape).c_str(), info.bytes, buffer.size);
  }
  return DeviceRegion(buffer.data, info.bytes, name.c_str());
}

void CopyBytes(std::span<const std::byte> from, std::span<std::byte> to) {
  if (!from.empty() && from.data() != to.data()) std::memcpy(to.data(), from.data(), from.size());
}

/// An AI Core task knows its operands only as bytes.
Fault DescribeTask(const engine::DueTask& due) {
  Fault fault{.name = std::string(due.task.nodes.empty() ? due.task.op : due.task.nodes[0])};
  const auto describe = [](const aicpu::TensorView& view) {
    return TensorDesc{.spec = {ToAcl(view.dtype), ACL_FORMAT_ND, {view.shape.begin(), view.shape.end()}},
                      .address = view.data};
  };
  if (due.launch == nullptr) {
    for (const aicpu::TensorView& view : due.fitted.call.inputs) fault.inputs.push_back(describe(view));
    for (const aicpu::TensorView& view : due.fitted.call.outputs) fault.outputs.push_back(describe(view));
    return fault;
  }
  for (size_t slot = 0; slot < due.launch->buffers.size(); ++slot) {
    const aicore::GlobalBuffer& buffer = due.launch->buffers[slot];
    (due.launch->program.writes(slot) ? fault.outputs : fault.inputs)
        .push_back(describe({DataType::kU8, {&buffer.bytes, 1}, buffer.data}));
  }
  return fault;
}

RunOptions LimitsOfThisRun() {
  RunOptions options{.cancel = AbortFlag()};
  if (const int64_t limit = Global<RunLimit>().milliseconds; limit > 0)
    options.deadline = RunOptions::Clock::now() + std::chrono::milliseconds(limit);
  return options;
}

int CodeOfFault(const Status& status) {
  if (status.code() == Code::kDeadlineExceeded) return ACL_ERROR_RT_AICORE_TIMEOUT;
  return status.code() == Code::kIllegalProgram ? ACL_ERROR_RT_AICORE_EXCEPTION : ACL_ERROR_RT_MODEL_EXECUTE;
}

}  // namespace

Job Job::Prepare(const ModelView& view, size_t gear, std::span<const aclDataBuffer* const> inputs,
                 std::span<const aclDataBuffer* const> outputs, int input_code, int output_code) {
  const auto input_infos = view.Infos(gear, om::Region::kInput);
  const auto output_infos = view.Infos(gear, om::Region::kOutput);
  if (inputs.size() != input_infos.size())
    Fail(input_code, "it has %zu inputs, but %zu buffers were given", input_infos.size(), inputs.size());
  if (outputs.size() != output_infos.size())
    Fail(output_code, "it has %zu outputs, but %zu buffers were given", output_infos.size(), outputs.size());
  Job job{.gear = gear,
          .outputs = std::vector<Region>(outputs.size()),
          .device = CurrentContext()->device,
          .thread = static_cast<uint32_t>(gettid())};
  for (size_t i = 0; i < inputs.size(); ++i)
    job.inputs.push_back(
        RegionFor(*Handles<DataBuffer>::Get(inputs[i]), input_infos[i], "input", i, input_code));
  // Nothing is allocated until all that was given has passed.
  for (const bool allocating : {false, true}) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto buffer = Handles<DataBuffer>::Get(outputs[i]);
      if (allocating != (buffer->data == nullptr && buffer->size == 0)) continue;
      if (allocating)
        *buffer = {AllocateOnDevice(std::max<size_t>(output_infos[i].bytes, 1)), output_infos[i].bytes};
      job.outputs[i] = RegionFor(*buffer, output_infos[i], "output", i, output_code);
    }
  }
  return job;
}

Executable::Executable(Model model, Region work, Region weights)
    : view_(std::make_shared<ModelView>(std::move(model))),
      work_(std::move(work)),
      weights_(std::move(weights)),
      check_(CurrentSettings()->check),
      session_(MakeSession()) {}

size_t Executable::WorkBytes(const Model& model) { return model.arena_bytes() + kAlignment; }

Session Executable::MakeSession() {
  const Model& model = view_->model;
  SessionOptions options{.threads = CurrentSettings()->threads, .check = check_};
  if (!check_) options.monitor = this;
  // State must last between runs, which it would not in memory that other models share.
  if (!work_.bytes.empty() && model.states().empty())
    options.arena = work_.bytes.subspan(-reinterpret_cast<uintptr_t>(work_.bytes.data()) % kAlignment);
  return OrFail(Session::Create(model, options), ACL_ERROR_GE_LOAD_MODEL);
}

/// A buffer that the session cannot use in place, because it is misaligned or is both an input and an output,
/// goes through the arena.
void Executable::Bind(const Job& job) {
  OrFail(session_.SetGear(job.gear), ACL_ERROR_INTERNAL_ERROR);
  for (size_t i = 0; i < job.inputs.size(); ++i) {
    job.inputs[i].CheckNotFreed();
    if (session_.BindInputBytes(i, job.inputs[i].bytes)) continue;
    CheckOutsideWork(job.inputs[i]);
    OrFail(session_.UnbindInput(i), ACL_ERROR_INTERNAL_ERROR);
    CopyBytes(job.inputs[i].bytes, OrFail(session_.InputBytes(i), ACL_ERROR_INTERNAL_ERROR));
  }
  for (size_t i = 0; i < job.outputs.size(); ++i) {
    const Region& output = job.outputs[i];
    output.CheckNotFreed();
    const auto overlaps = [&](const Region& input) { return engine::Overlap(input.bytes, output.bytes); };
    if (std::ranges::none_of(job.inputs, overlaps) && session_.BindOutputBytes(i, output.bytes)) continue;
    CheckOutsideWork(output);
    OrFail(session_.UnbindOutput(i), ACL_ERROR_INTERNAL_ERROR);
  }
}

void Executable::CheckOutsideWork(const Region& region) const {
  if (engine::Overlap(region.bytes, work_.bytes))
    Fail(ACL_ERROR_RT_PARAM_INVALID, "an input or output lies in the model's work memory");
}

void Executable::Collect(const Job& job) {
  for (size_t i = 0; i < job.outputs.size(); ++i)
    CopyBytes(OrFail(session_.OutputBytes(i), ACL_ERROR_INTERNAL_ERROR), job.outputs[i].bytes);
  for (size_t i = 0; i < job.results.size(); ++i) {
    const auto shape = OrFail(session_.OutputShape(i), ACL_ERROR_INTERNAL_ERROR);
    const std::lock_guard lock(job.results[i]->mutex);
    job.results[i]->spec = {view_->outputs[i].spec.type, ACL_FORMAT_ND, {shape.begin(), shape.end()}};
  }
}

Status Executable::OnTask(const engine::DueTask& due) {
  const om::LoadedTask& task = due.task;
  const TraceSpan span(due.launch != nullptr ? "ai_core" : "ai_cpu", task.op,
                       task.nodes.empty() ? "" : task.nodes[0]);
  Status status = due.Execute();
  if (!status) Guard("describing a fault", [&] { fault_ = DescribeTask(due); });
  return status;
}

void Executable::Run(const Job& job, bool exclusive) {
  Status status;
  Fault fault;
  {
    std::unique_lock running(running_, std::try_to_lock);
    if (!running && exclusive && check_)
      Fail(ACL_ERROR_RT_MODEL_EXECUTE,
           "the model is running elsewhere too; load it once for each stream or thread");
    if (!running) running.lock();
    const auto working =
        work_.block ? std::unique_lock(work_.block->working) : std::unique_lock<std::mutex>();
    work_.CheckNotFreed();
    weights_.CheckNotFreed();
    Bind(job);
    status = session_.Run(LimitsOfThisRun());
    if (status) return Collect(job);
    fault = std::exchange(fault_, {});
  }
  if (status.code() == Code::kInvalidArgument) OrFail(status, ACL_ERROR_RT_PARAM_INVALID);
  if (status.code() == Code::kCancelled) OrFail(status, ACL_ERROR_RT_STREAM_ABORT);
  if (fault.name.empty()) fault.name = status.message();
  fault.memory = std::make_shared<std::pair<std::shared_ptr<Executable>, Job>>(shared_from_this(), job);
  RaiseFault(std::move(fault), job, CodeOfFault(status));
  OrFail(status, CodeOfFault(status));
}

}  // namespace omlite::acl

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

std::string PortText(const char* role, size_t index, const TensorInfo& info) {
  return std::string(role) + " " + std::to_string(index) + " ('" + std::string(info.name) + "')";
}

void CheckRoom(size_t room, const TensorInfo& info, const char* role, size_t index, int code,
               const char* remedy = "") {
  if (room >= info.bytes) return;
  Fail(code, "%s is %s%s, which takes %zu bytes, but its buffer has %zu%s",
       PortText(role, index, info).c_str(), Name(info.dtype), ListText(info.shape).c_str(), info.bytes, room,
       remedy);
}

/// With no bytes for a shape outside the model's, which the session refuses with a fuller reason.
TensorInfo WithShape(TensorInfo info, std::span<const int64_t> shape) {
  info.bytes = shape.size() == info.shape.size() ? SizeOf(info.dtype) : 0;
  for (size_t axis = 0; info.bytes > 0 && axis < shape.size(); ++axis)
    info.bytes *= shape[axis] >= 0 && shape[axis] <= info.shape[axis] ? shape[axis] : 0;
  info.shape = shape;
  return info;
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

void Job::TakeBuffers(const ModelView& view, std::span<const aclDataBuffer* const> given_inputs,
                      std::span<const aclDataBuffer* const> given_outputs, int input_code, int output_code) {
  const auto input_infos = view.model.inputs(gear);
  const auto output_infos = view.model.outputs(gear);
  if (given_inputs.size() != input_infos.size())
    Fail(input_code, "it has %zu inputs, but %zu buffers were given", input_infos.size(),
         given_inputs.size());
  if (given_outputs.size() != output_infos.size())
    Fail(output_code, "it has %zu outputs, but %zu buffers were given", output_infos.size(),
         given_outputs.size());
  device = CurrentContext()->device;
  thread = static_cast<uint32_t>(gettid());
  for (size_t i = 0; i < given_inputs.size(); ++i) {
    const DataBuffer buffer = *Handles<DataBuffer>::Get(given_inputs[i]);
    TensorInfo info = shapes.empty() ? input_infos[i] : WithShape(input_infos[i], shapes[i]);
    const auto frames = images.contains(i) ? images.at(i).SourceShape() : std::vector<int64_t>();
    if (!frames.empty())
      info = WithShape({.name = info.name, .dtype = DataType::kU8, .shape = frames}, frames);
    CheckRoom(buffer.size, info, "input", i, input_code,
              shapes.empty() ? "" : "; aclmdlSetDatasetTensorDesc sets its shape");
    inputs.push_back(DeviceRegion(buffer.data, info.bytes, PortText("input", i, info).c_str()));
  }
  outputs.resize(given_outputs.size());
  // Nothing is allocated until all that was given has passed.
  for (const bool allocating : {false, true}) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto buffer = Handles<DataBuffer>::Get(given_outputs[i]);
      const TensorInfo& info = output_infos[i];
      const bool may_be_less = view.has_ranges() || info.sized_by_data;
      if (allocating != (buffer->data == nullptr)) continue;
      if (allocating && may_be_less && is_awaited) {
        unallocated[i] = buffer;
        continue;
      }
      if (allocating) *buffer = {AllocateBlock(std::max<size_t>(info.bytes, 1), device), info.bytes};
      if (!may_be_less) CheckRoom(buffer->size, info, "output", i, output_code);
      outputs[i] =
          DeviceRegion(buffer->data, std::min(info.bytes, buffer->size), PortText("output", i, info).c_str());
    }
  }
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

void Executable::SetShapes(const Job& job) {
  if (job.shapes.empty()) return OrFail(session_.SetGear(job.gear), ACL_ERROR_INTERNAL_ERROR);
  std::vector<ShapeRequest> requests;
  requests.reserve(job.shapes.size());
  for (const std::vector<int64_t>& shape : job.shapes) requests.push_back({requests.size(), shape});
  OrFail(session_.SetInputShapes(requests), ACL_ERROR_INVALID_PARAM);
  for (size_t i = 0; i < job.outputs.size(); ++i) {
    const TensorInfo& info = session_.outputs()[i];
    if (!info.sized_by_data && !job.unallocated.contains(i))
      CheckRoom(job.outputs[i].bytes.size(), info, "output", i, ACL_ERROR_MODEL_OUTPUT_NOT_MATCH);
  }
}

/// A buffer that the session cannot use in place, because it is misaligned or is both an input and an output,
/// goes through the arena.
void Executable::Bind(const Job& job) {
  for (size_t i = 0; i < job.inputs.size(); ++i) {
    job.inputs[i].CheckNotFreed();
    if (!job.images.contains(i) && session_.BindInputBytes(i, job.inputs[i].bytes)) continue;
    CheckOutsideWork(job.inputs[i]);
    OrFail(session_.UnbindInput(i), ACL_ERROR_INTERNAL_ERROR);
    const std::span<std::byte> place = OrFail(session_.InputBytes(i), ACL_ERROR_INTERNAL_ERROR);
    if (job.images.contains(i)) {
      job.images.at(i).Apply(job.inputs[i].bytes, session_.inputs()[i].dtype, place);
    } else {
      CopyBytes(job.inputs[i].bytes, place);
    }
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
  for (size_t i = 0; i < job.outputs.size(); ++i) {
    if (job.unallocated.contains(i)) continue;
    const auto bytes = OrFail(session_.OutputBytes(i), ACL_ERROR_INTERNAL_ERROR);
    if (bytes.size() > job.outputs[i].bytes.size()) {
      const auto shape = OrFail(session_.OutputShape(i), ACL_ERROR_INTERNAL_ERROR);
      CheckRoom(job.outputs[i].bytes.size(), WithShape(session_.outputs()[i], shape), "output", i,
                ACL_ERROR_MODEL_OUTPUT_NOT_MATCH);
    }
    CopyBytes(bytes, job.outputs[i].bytes);
  }
  for (const auto& [i, buffer] : job.unallocated) {
    const auto bytes = OrFail(session_.OutputBytes(i), ACL_ERROR_INTERNAL_ERROR);
    *buffer = {AllocateBlock(std::max<size_t>(bytes.size(), 1), job.device), bytes.size()};
    CopyBytes(bytes, {static_cast<std::byte*>(buffer->data), buffer->size});
  }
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
    SetShapes(job);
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

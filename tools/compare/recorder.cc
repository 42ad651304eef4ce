#include "omlite/tools/compare/recorder.h"

#include <cstring>

#include "omlite/base/error.h"
#include "omlite/graph/elements.h"
#include "omlite/tools/cli/json.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/files/npy.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::tools {
namespace {

/// Appends to `to` the elements from `from` on, walking the axes from `axis` inwards.
void CollectElements(const om::LoadedIntermediate& info, size_t axis, const std::byte* from, std::byte*& to) {
  const int64_t size = SizeOf(info.stored_dtype);
  if (axis == info.sizes.size()) {
    std::memcpy(std::exchange(to, to + size), from, size);
    return;
  }
  for (int64_t i = 0; i < info.sizes[axis]; ++i)
    CollectElements(info, axis + 1, from + (i * info.strides[axis] * size), to);
}

/// Only letters, digits and a few marks stay, so that no name can be a path or mean something to a shell.
std::string AsFileName(std::string_view name) {
  constexpr size_t kLongest = 100;
  std::string plain(name.substr(0, kLongest));
  for (char& c : plain) {
    const bool harmless = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (!harmless && c != '.' && c != '-') c = '_';
  }
  return plain;
}

constexpr const char* kDumpIndex = "/index.json";

std::string DumpFileName(size_t position, const TensorInfo& info, const std::string& format) {
  const bool numpy_lacks_type = format == "npy" && !SerializeNpy(Tensor({info.dtype, {}}));
  return fmt::format("{:04}_{}.{}", position, AsFileName(info.name), numpy_lacks_type ? "pb" : format);
}

}  // namespace

Tensor Recorder::Record::Restored() const {
  if (info->scale == 0) return CastTo(stored, info->tensor.dtype);
  const Tensor steps = CastTo(stored, DataType::kF32);
  Tensor real(steps.type());
  std::ranges::transform(steps.values<float>(), real.mutable_values<float>().begin(),
                         [&](float q) { return (q - static_cast<float>(info->zero_point)) * info->scale; });
  return CastTo(real, info->tensor.dtype);
}

Result<Session> Recorder::CreateSession(SessionOptions options) {
  OMLITE_ASSIGN(arena_, om::Pages::Allocate(model_.arena_bytes()));
  options.arena = arena_.bytes();
  options.monitor = this;
  return Session::Create(model_, options);
}

Status Recorder::Run(Session& session, const RunOptions& options) {
  plan_ = &model_.contents().plans[session.gear()];
  records_.clear();
  OMLITE_TRY(session.Run(options));
  RecordBefore(plan_->tasks.size());
  return Ok();
}

// A monitor does not see a branch or loop end, so results are copied just before the next task.
Status Recorder::OnTask(const engine::DueTask& due) {
  RecordBefore(due.index);
  if (due.launch == nullptr) return due.Execute();
  aicore::Launch launch = *due.launch;
  launch.traps_overflow = launch.traps_overflow && !runs_past_overflow_;
  return engine::DueTask{due.index, due.task, &launch, nullptr, due.workers}.Execute();
}

void Recorder::RecordBefore(size_t task) {
  while (records_.size() < plan_->intermediates.size()) {
    const om::LoadedIntermediate& info = plan_->intermediates[records_.size()];
    if (plan_->tasks[info.task].end > task) return;
    Tensor stored({info.stored_dtype, {info.tensor.shape.begin(), info.tensor.shape.end()}});
    std::byte* next = stored.mutable_bytes().data();
    CollectElements(info, 0, &arena_.bytes()[model_.contents().state_bytes + info.arena_offset], next);
    records_.push_back({&info, &plan_->tasks[info.task], std::move(stored)});
  }
}

Result<Tensor> CopyOutput(const Session& session, size_t index) {
  OMLITE_ASSIGN(const auto shape, session.OutputShape(index));
  OMLITE_ASSIGN(const auto bytes, session.OutputBytes(index));
  return CopyToTensor({session.outputs()[index].dtype, {shape.begin(), shape.end()}}, bytes);
}

Status ClaimDump(const om::LoadedPlan& plan, const std::string& folder, const std::string& format,
                 CommandFiles& files) {
  for (size_t i = 0; i < plan.intermediates.size(); ++i)
    OMLITE_TRY(files.ClaimOutput(folder + "/" + DumpFileName(i, plan.intermediates[i].tensor, format)));
  return files.ClaimOutput(folder + kDumpIndex);
}

Status WriteDump(const std::vector<Recorder::Record>& records, const std::string& folder,
                 const std::string& format) {
  Json index = Json::Array();
  for (size_t i = 0; i < records.size(); ++i) {
    const TensorInfo& info = records[i].info->tensor;
    const std::string file = DumpFileName(i, info, format);
    OMLITE_TRY(WriteTensorFile(folder + "/" + file, records[i].Restored(), info.name));
    Json entry = Json::Object();
    entry.Set("file", file).Set("name", info.name).Set("type", Name(info.dtype));
    entry.Set("shape", Json::ArrayOf(info.shape)).Set("stored_type", Name(records[i].stored.dtype()));
    entry.Set("task", records[i].info->task).Set("nodes", Json::ArrayOf(records[i].task->nodes));
    index.Append(std::move(entry));
  }
  return WriteFile(folder + kDumpIndex, index.Text());
}

}  // namespace omlite::tools

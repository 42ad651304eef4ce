#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "omlite/base/tensor.h"
#include "omlite/engine/runtime.h"
#include "omlite/engine/task_monitor.h"
#include "omlite/tools/files/command_files.h"

namespace omlite::tools {

/// Copies a model's intermediate tensors out of the arena during a run, before later tasks overwrite them.
class Recorder final : private engine::TaskMonitor {
 public:
  struct Record {
    const om::LoadedIntermediate* info;
    const om::LoadedTask* task;
    Tensor stored;  ///< In the source model's layout, and the .om's element type.

    /// As the source model has it.
    Tensor Restored() const;
  };

  /// Borrows `model`. With `runs_past_overflow`, an f16 overflow that would fail a run is recorded instead.
  explicit Recorder(const Model& model, bool runs_past_overflow = false)
      : model_(model), runs_past_overflow_(runs_past_overflow) {}

  /// A session to record, which must not outlive this object or bind any output. Call it once.
  Result<Session> CreateSession(SessionOptions options);
  /// Runs that session. If the run fails, what was made before is still recorded.
  Status Run(Session& session, const RunOptions& options = {});
  /// In the order of the tasks.
  const std::vector<Record>& records() const { return records_; }
  uint64_t seed() const { return seed_; }

 private:
  Status OnTask(const engine::DueTask& due) override;
  Status RecordBefore(size_t task);

  const Model& model_;
  bool runs_past_overflow_;
  uint64_t seed_ = 0;
  om::Pages arena_;
  const om::LoadedPlan* plan_ = nullptr;
  std::span<const int64_t> sizes_;  ///< The session's table, once a task has shown it.
  std::vector<Record> records_;
};

/// An output after a run, at its real shape.
Result<Tensor> CopyOutput(const Session& session, size_t index);

/// Claims each file that WriteDump can write for a run of `plan`.
Status ClaimDump(const om::LoadedPlan& plan, const std::string& folder, const std::string& format,
                 CommandFiles& files);
/// Writes a file of `format` ("npy", "pb" or "bin") for each record, and index.json, into an existing folder.
Status WriteDump(const std::vector<Recorder::Record>& records, const std::string& folder,
                 const std::string& format);

}  // namespace omlite::tools

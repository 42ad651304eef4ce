#pragma once

// Loaded models and their runs, for the model calls and for single operators.

#include <span>

#include "omlite/ascend/acl/aipp.h"
#include "omlite/ascend/acl/containers.h"
#include "omlite/ascend/acl/memory.h"
#include "omlite/engine/session.h"
#include "omlite/engine/task_monitor.h"

namespace omlite::acl {

using Numbers = std::vector<int64_t>;

enum class Gears : uint8_t { kNone, kBatch, kImage, kDims };

Model OpenModel(const char* path);
Model CopyModel(const void* bytes, size_t size);
/// Empty if the file has none under that key.
std::string_view PropertyOf(const Model& model, std::string_view key);

/// A model as AscendCL shows it. Only `chosen_gear` changes.
struct ModelView {
  struct Port {
    std::string name;
    std::string bare_name;
    TensorSpec spec;
    size_t bytes = 0;
    aclmdlInputAippType aipp = ACL_DATA_WITHOUT_AIPP;
    size_t partner =
        ACL_INVALID_NODE_INDEX;  ///< Joins an image with dynamic AIPP and its parameters, both ways.
  };

  explicit ModelView(Model loaded);

  bool has_ranges() const { return !model.dimensions().empty(); }
  /// All zero for an input without AIPP, and in a file of release 1.0.
  AippFields AippFieldsOf(size_t input, size_t gear) const;

  const Model model;
  const size_t largest_gear;
  std::vector<Port> inputs;  ///< The model's, then those of dynamic AIPP, then the gear input.
  std::vector<Port> outputs;
  Gears gears = Gears::kNone;
  std::vector<std::vector<int64_t>> gear_values;  ///< What chooses each gear.
  std::atomic<size_t> chosen_gear;
};

/// The buffers of one run, checked against the model.
struct Job {
  /// Call it once `gear`, `shapes`, `images` and `is_awaited` are set. It allocates for an output whose
  /// address is null. `input_code` and `output_code` are for a buffer that does not fit.
  void TakeBuffers(const ModelView& view, std::span<const aclDataBuffer* const> given_inputs,
                   std::span<const aclDataBuffer* const> given_outputs, int input_code, int output_code);

  size_t gear = 0;
  std::vector<std::vector<int64_t>> shapes;  ///< For each input, if the model has ranges.
  std::map<size_t, AippRun> images;          ///< The inputs with dynamic AIPP.
  bool is_awaited = false;                   ///< The call returns only after the run.
  std::vector<Region> inputs;
  std::vector<Region> outputs;
  /// The outputs that get their memory after the run, which decides their size.
  std::map<size_t, std::shared_ptr<DataBuffer>> unallocated;
  std::vector<std::shared_ptr<ResultSpec>> results;  ///< One for each output, or none.
  int32_t device = 0;
  uint32_t stream = 0;  ///< 0 for a run on the caller's thread.
  uint32_t thread = 0;  ///< The one that asked for it.
};

/// A task that failed, for the exception callback.
struct Fault {
  std::string name;
  std::vector<TensorDesc> inputs;
  std::vector<TensorDesc> outputs;
  std::shared_ptr<const void> memory;  ///< Keeps the tensors' addresses valid.
};

/// Calls the application's exception callback, if it has one.
void RaiseFault(Fault fault, const Job& job, int code);
void ForgetFaults();

/// What aclrtSetOpExecuteTimeOut sets. 0 means none.
struct RunLimit {
  std::atomic<int64_t> milliseconds = 0;
};

/// A model with its session. Any thread may run it; runs take turns.
class Executable final : public std::enable_shared_from_this<Executable>, private engine::TaskMonitor {
 public:
  /// `work` is empty, or has WorkBytes(model). Both regions are needed for every run.
  explicit Executable(Model model, Region work = {}, Region weights = {});
  static size_t WorkBytes(const Model& model);

  const std::shared_ptr<ModelView>& view() const { return view_; }
  /// In check mode, an `exclusive` run fails if another is under way.
  void Run(const Job& job, bool exclusive);

 private:
  Session MakeSession();
  void SetShapes(const Job& job);
  void Bind(const Job& job);
  void CheckOutsideWork(const Region& region) const;
  void Collect(const Job& job);
  Status OnTask(const engine::DueTask& due) override;

  std::shared_ptr<ModelView> view_;
  Region work_;
  Region weights_;
  bool check_;
  Session session_;
  std::mutex running_;
  Fault fault_;
};

struct LoadedModel {
  std::shared_ptr<Executable> executable;
  aclrtContext context = nullptr;
};

/// Fails for an id that is not loaded.
LoadedModel FindModel(uint32_t id);
/// The description keeps the view alive.
const ModelView& ViewOf(const aclmdlDesc* desc);
/// Completes a view that has its other inputs.
void ReadGears(ModelView& view);
/// The gear that a model's input dataset asks for.
size_t GearOf(const ModelView& view, Dataset& inputs);
/// The inputs' shapes that it asks for; none if the model has no ranges.
std::vector<std::vector<int64_t>> ShapesOf(const ModelView& view, const Dataset& inputs);
/// Fails if there is no such input.
const ModelView::Port& InputOf(const ModelView& view, size_t index);
/// Fails for a shape that does not fit.
void StoreDims(std::span<const int64_t> shape, const std::string& name, aclmdlIODims* dims);
size_t CountLoadedModels();
void ForgetModels();

}  // namespace omlite::acl

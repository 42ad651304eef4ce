#pragma once

#include <exception>
#include <new>

#include "omlite/base/error.h"
#include "omlite/compiler/compile.h"
#include "omlite/models/writer.h"

namespace omlite {

struct CompiledModel::Contents {
  om::Image image;
  CompileSummary summary;
};

namespace compiler {

/// An offline model that grows by one plan for each graph.
class Conversion {
 public:
  /// Checks the options, and borrows them.
  static Result<Conversion> Start(const CompileOptions& options);

  /// Optimizes, partitions and plans. `nodes` are the source model's, if there is one.
  Status Add(Graph graph, std::span<const NodeVerdict> nodes = {});
  /// Fails if the options forbid fallbacks and the last plan has some.
  Status CheckFallbacks() const;
  const om::Image& image() const { return contents_->image; }
  void AddProperty(om::Property property) { contents_->image.properties.push_back(std::move(property)); }
  /// For the summary. The file also names those that ended with one size, so that a run can say which flag
  /// gives more.
  void SetDimensions(std::vector<OpenDimension> dimensions) { dimensions_ = std::move(dimensions); }
  void SetNotes(std::vector<std::string> notes) { notes_ = std::move(notes); }
  Result<CompiledModel> Finish() &&;

 private:
  Conversion(const CompileOptions& options, const Profile& profile);

  const CompileOptions* options_;
  std::shared_ptr<CompiledModel::Contents> contents_;
  std::vector<OpenDimension> dimensions_;
  std::vector<std::string> notes_;
};

/// What `work` returns, or the exception that it throws as an error.
template <typename Work>
auto WithoutExceptions(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return Status(Code::kOutOfMemory, "there is not enough memory to convert this model");
  } catch (const std::exception& exception) {
    return Errorf(Code::kInternal, "the conversion failed: %s", exception.what());
  } catch (...) {
    return Status(Code::kInternal, "the conversion failed: a callback threw an exception");
  }
}

}  // namespace compiler
}  // namespace omlite

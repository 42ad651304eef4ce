#pragma once

// Graphs from text, compiled, run in a session and held to the reference.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/compiler/compile.h"
#include "omlite/engine/session.h"
#include "omlite/graph/graph.h"

namespace omlite::test {

/// Noise of any element type: floats from -1 to 1, and otherwise 0 or 1.
Tensor NoiseOf(const TensorType& type, int64_t seed);
/// Noise for each of the graph's inputs, with open sizes at their greatest.
ops::Tensors InputsFor(const Graph& graph, int64_t seed = 1);
/// Parses the text form; a constant written `{...}` is noise.
Graph GraphFrom(std::string_view text);

class NoiseSamples final : public CalibrationData {
 public:
  size_t size() const override { return 16; }
  Result<Tensor> Read(size_t sample, std::string_view /*input*/, const TensorType& type) const override {
    return NoiseOf(type, static_cast<int64_t>(sample) + 100);
  }
};

/// A compiled model, loaded, with a session whose arena starts full of garbage.
class Runner {
 public:
  explicit Runner(const CompiledModel& compiled, const SessionOptions& options = {});
  Runner(const Graph& graph, const CompileOptions& options);

  const CompileSummary& summary() const { return compiled_.summary(); }
  Session& session() { return session_; }
  /// Checks that the run leaves the inputs as they were.
  ops::Tensors Run(const ops::Tensors& inputs);
  /// The same, for a run that may fail.
  Result<ops::Tensors> TryRun(const ops::Tensors& inputs);
  /// The same, after setting the inputs' shapes and filling the arena with garbage again. Not for a model
  /// with state.
  Result<ops::Tensors> RunAtTheirSizes(const ops::Tensors& inputs);

 private:
  CompiledModel compiled_;
  std::unique_ptr<Model> model_;
  std::vector<std::byte> arena_;
  Session session_;
};

/// Checks each tensor as CheckTensor does.
void CheckTensors(const ops::Tensors& got, const ops::Tensors& wanted, double tolerance);

/// Checks that the compiled graph gives what its unoptimized reference gives, on `host` and on the small
/// profile that stages.
void CheckCompiled(const Graph& graph, const ops::Tensors& inputs, CompileOptions options = {},
                   double tolerance = 1e-4);

}  // namespace omlite::test

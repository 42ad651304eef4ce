#include "omlite/tests/importers/model_run.h"

#include "omlite/engine/session.h"

namespace omlite::test {

Result<ops::Tensors> RunCompiled(const CompiledModel& compiled, const ops::Tensors& inputs) {
  OMLITE_ASSIGN(const std::vector<std::byte> bytes, compiled.Bytes());
  OMLITE_ASSIGN(const Model model, Model::FromMemory(bytes));
  OMLITE_ASSIGN(Session session, Session::Create(model));
  for (size_t i = 0; i < inputs.size(); ++i)
    OMLITE_TRY(session.BindInputBytes(i, inputs[i].bytes(), inputs[i].dtype()));
  OMLITE_TRY(session.Run());
  ops::Tensors outputs;
  for (size_t i = 0; i < model.outputs().size(); ++i) {
    OMLITE_ASSIGN(const auto shape, session.OutputShape(i));
    OMLITE_ASSIGN(const auto elements, session.OutputBytes(i));
    Tensor& output = outputs.emplace_back(TensorType{model.outputs()[i].dtype, {shape.begin(), shape.end()}});
    OMLITE_ASSERT(elements.size() == output.bytes().size());
    std::ranges::copy(elements, output.mutable_bytes().begin());
  }
  return outputs;
}

Result<ops::Tensors> RunOnnx(const std::vector<std::byte>& file, const ops::Tensors& inputs,
                             const ImportOptions& options) {
  OMLITE_ASSIGN(const CompiledModel compiled, Compile(file, {.onnx = options}));
  return RunCompiled(compiled, inputs);
}

}  // namespace omlite::test

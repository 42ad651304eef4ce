// Builds y = relu(x * w + b) as a graph, compiles it in memory and runs it on the caller's own buffers.

#include <omlite/compiler.h>
#include <omlite/ops/math/elementwise.h>
#include <omlite/ops/math/matmul.h>
#include <omlite/runtime.h>

#include <array>
#include <cstdio>

namespace {

using namespace omlite;

Result<Graph> BuildGraph() {
  Graph graph;
  OMLITE_ASSIGN(const Value x, graph.AddInput("x", {DataType::kF32, {1, 3}}));
  const Value w = graph.AddConstant(Tensor::Of<float>({3, 2}, {1, -1, 2, -2, 3, -3}));
  const Value b = graph.AddConstant(Tensor::Of<float>({2}, {0.5F, 0.5F}));
  OMLITE_ASSIGN(const Values product, graph.AddNode(ops::MatMul{}, {x, w}));
  OMLITE_ASSIGN(const Values sum, graph.AddNode(ops::Elementwise{ops::Function::kAdd}, {product[0], b}));
  OMLITE_ASSIGN(const Values y, graph.AddNode(ops::Elementwise{ops::Function::kRelu}, sum));
  graph.AddOutput({"y", y[0]});
  return graph;
}

Status CompileAndRun() {
  OMLITE_ASSIGN(Graph graph, BuildGraph());
  OMLITE_ASSIGN(const CompiledModel compiled, Compile(std::move(graph), {.keep_graph_text = true}));
  std::printf("%s\n", compiled.summary().graph_text.c_str());

  OMLITE_ASSIGN(const std::vector<std::byte> bytes, compiled.Bytes());  // or compiled.Save("model.om")
  OMLITE_ASSIGN(const Model model, Model::FromMemory(bytes));
  OMLITE_ASSIGN(Session session, Session::Create(model));
  const std::array<float, 3> x = {1, 2, 3};
  std::array<float, 2> y = {};
  OMLITE_TRY(session.BindInput("x", x));
  OMLITE_TRY(session.BindOutput("y", y));
  OMLITE_TRY(session.Run());
  std::printf("y = [%g, %g]\n", y[0], y[1]);
  return Ok();
}

}  // namespace

int main() {
  const Status status = CompileAndRun();
  if (!status) std::fprintf(stderr, "%s\n", status.message());
  return status ? 0 : 1;
}

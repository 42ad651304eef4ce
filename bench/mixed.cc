// omlite-mixed MODEL.om THREADS RUNS FILE...: times one session over inputs whose shapes change from one to
// the next. The files are the model's inputs in order, over and over. A run is one pass over them all.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "omlite/engine/model.h"
#include "omlite/engine/session.h"
#include "omlite/tools/cli/stopwatch.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite {
namespace {

Status RunOnEach(Session& session, std::span<const Tensor> tensors) {
  std::vector<ShapeRequest> shapes;
  const size_t inputs = session.inputs().size();
  for (; !tensors.empty(); tensors = tensors.subspan(inputs)) {
    shapes.clear();
    for (size_t i = 0; i < inputs; ++i) shapes.push_back({i, tensors[i].shape()});
    OMLITE_TRY(session.SetInputShapes(shapes));
    for (size_t i = 0; i < inputs; ++i)
      OMLITE_TRY(session.BindInputBytes(i, tensors[i].bytes(), tensors[i].dtype()));
    OMLITE_TRY(session.Run());
  }
  return Ok();
}

Status TimeMixed(std::span<char*> words) {
  constexpr size_t kSettings = 3;
  if (words.size() <= kSettings) return {Code::kInvalidArgument, "give MODEL.om THREADS RUNS FILE..."};
  const auto threads = static_cast<int>(std::strtol(words[1], nullptr, 10));
  const int64_t runs = std::max<int64_t>(std::strtol(words[2], nullptr, 10), 1);
  std::vector<Tensor> tensors;
  for (const char* path : words.subspan(kSettings)) {
    OMLITE_ASSIGN(Tensor tensor, tools::ReadTensorFile(path));
    tensors.push_back(std::move(tensor));
  }

  const tools::Stopwatch loading;
  OMLITE_ASSIGN(const Model model, Model::Open(words[0]));
  OMLITE_ASSIGN(Session session, Session::Create(model, {.threads = threads}));
  const double load_ms = loading.milliseconds();
  if (session.inputs().empty() || tensors.size() % session.inputs().size() != 0)
    return {Code::kInvalidArgument, "give a file for each input of each run"};

  OMLITE_TRY(RunOnEach(session, tensors));
  std::vector<double> times;
  while (std::ssize(times) < runs) {
    const tools::Stopwatch pass;
    OMLITE_TRY(RunOnEach(session, tensors));
    times.push_back(pass.milliseconds());
  }
  std::ranges::sort(times);
  const double median = (times[(runs - 1) / 2] + times[runs / 2]) / 2;
  std::printf("{\"median_ms\": %f, \"min_ms\": %f, \"load_ms\": %f}\n", median, times.front(), load_ms);
  return Ok();
}

}  // namespace
}  // namespace omlite

int main(int argc, char** argv) {
  const omlite::Status status = omlite::TimeMixed({argv + 1, argv + argc});
  if (!status) std::fprintf(stderr, "omlite-mixed: %s\n", status.message());
  return status ? 0 : 1;
}

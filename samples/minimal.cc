// The least that an application needs: open a model, fill its input, run, read the output.
//   minimal fashion.om

#include <omlite/runtime.h>

#include <algorithm>
#include <cstdio>

static int Fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 2) return Fail("usage: minimal MODEL.om");
  const auto model = omlite::Model::Open(argv[1]);
  if (!model) return Fail(model.message());
  auto session = omlite::Session::Create(*model, {.threads = 2});
  if (!session) return Fail(session.message());

  const auto input = session->Input<float>(0);
  if (!input) return Fail(input.message());
  std::ranges::fill(*input, 0.5F);
  if (const omlite::Status status = session->Run(); !status) return Fail(status.message());

  const auto output = session->Output<float>(0);
  if (!output) return Fail(output.message());
  for (const float value : *output) std::printf("%g\n", value);
}

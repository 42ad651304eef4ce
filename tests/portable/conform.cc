// `omlite conformance` without the compiler: the instruction tests on every SIMD target of this CPU, for the
// profiles that the given offline models embed.

#include <cstdio>
#include <span>

#include "omlite/engine/model.h"
#include "omlite/models/contents.h"
#include "omlite/tools/conformance/conformance.h"

int main(int argc, char** argv) {
  using namespace omlite;
  if (argc < 3) {
    std::fputs("Usage: conform BEST_TARGET MODEL.om...\n", stderr);
    return 2;
  }
  const std::vector<simd::Target> targets = tools::AllTargets();
  if (std::string_view(targets[0].name) != argv[1]) {
    std::fprintf(stderr, "the best target here is %s, not %s\n", targets[0].name, argv[1]);
    return 1;
  }
  bool conforms = true;
  for (const char* path : std::span(argv + 2, argc - 2)) {
    const Result<Model> model = Model::Open(path);
    if (!model) {
      std::fprintf(stderr, "%s\n", model.message());
      return 1;
    }
    const Profile& profile = model->contents().profile;
    const tools::ConformanceReport report = tools::RunConformance(profile, targets);
    for (const std::string& failure : report.failures) std::fprintf(stderr, "%s\n", failure.c_str());
    std::printf("%s: level %d\n", profile.name.data(), report.level());
    conforms = conforms && report.level() >= tools::kPublishedLevel;
  }
  return conforms ? 0 : 1;
}

// `omlite conformance` without the compiler: the instruction tests on every SIMD target of this CPU, for the
// profiles that the given offline models embed.

#include <cstdio>
#include <span>

#include "omlite/engine/model.h"
#include "omlite/models/contents.h"
#include "omlite/tools/conformance/conformance.h"

int main(int argc, char** argv) {
  using namespace omlite;
  if (argc < 2) {
    std::fputs("Usage: conform MODEL.om...\n", stderr);
    return 2;
  }
  const std::vector<simd::Target> targets = tools::AllTargets();
  bool conforms = true;
  for (const char* path : std::span(argv + 1, argc - 1)) {
    const Result<Model> model = Model::Open(path);
    if (!model) {
      std::fprintf(stderr, "%s\n", model.message());
      return 1;
    }
    const Profile& profile = model->contents().profile;
    const tools::ConformanceReport report = tools::RunConformance(profile, targets);
    for (const std::string& failure : report.failures) std::fprintf(stderr, "%s\n", failure.c_str());
    std::printf("%s: level %d, from %s down\n", profile.name.data(), report.level(), targets[0].name);
    conforms = conforms && report.level() >= tools::kPublishedLevel;
  }
  return conforms ? 0 : 1;
}

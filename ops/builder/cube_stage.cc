#include "omlite/ops/builder/cube_stage.h"

#include "omlite/ops/builder/core.h"

namespace omlite::ops {

void Multiply(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b, const Finishing& finishing,
              const std::optional<WindowView>& windows) {
  k.Scope([&] { CoreOf(k).Multiply(k, dst, a, b, finishing, windows); });
}

bool SumsReachVector(const Profile& profile) {
  return !CoreOf(profile).traits().keeps_sums_local &&
         profile.path(isa::Space::kL0C, isa::Space::kUb) != isa::Pipe::kNone;
}

void AwaitProduct(KernelBuilder& k) { CoreOf(k).AwaitStores(k, isa::Space::kL0C, isa::Space::kUb); }

}  // namespace omlite::ops

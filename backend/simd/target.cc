#include "omlite/backend/simd/target.h"

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "omlite/backend/simd/config.h"

#if HWY_TARGETS & OMLITE_NEON
#include <hwy/highway.h>  // NEON is the baseline there, so this makes HWY_NAMESPACE its name.
#endif

namespace omlite::simd {

// Each part is a file, which defines its Install function once for each target.
#define OMLITE_PARTS(X) \
  X(Affine)             \
  X(BlockProduct)       \
  X(ByteProduct)        \
  X(Convert)            \
  X(Elementwise)        \
  X(Functions)          \
  X(MatMul)             \
  X(Move) X(Peak) X(Powers) X(Reduce) X(Screen) X(Unfold) X(Whole) X(Window) X(Winograd) X(WinogradProduct)
#define OMLITE_DECLARE_PART(part) void Install##part(Target&);
#define OMLITE_INSTALL_PART(part) Install##part(target);
#define OMLITE_DECLARE_TARGET(name)                                            \
  namespace name {                                                             \
  OMLITE_PARTS(OMLITE_DECLARE_PART)                                            \
  static void InstallAll(Target& target) { OMLITE_PARTS(OMLITE_INSTALL_PART) } \
  }

OMLITE_DECLARE_TARGET(N_SCALAR)
#if HWY_TARGETS & HWY_AVX2
OMLITE_DECLARE_TARGET(N_AVX2)
#endif
#if HWY_TARGETS & HWY_AVX3
OMLITE_DECLARE_TARGET(N_AVX3)
#endif
#if HWY_TARGETS & OMLITE_NEON
OMLITE_DECLARE_TARGET(HWY_NAMESPACE)
#endif

namespace {

struct Choice {
  const char* name;
  bool (*runs_here)();
  void (*install)(Target&);
};

bool Always() { return true; }

#if HWY_TARGETS & HWY_AVX2
bool HasAvx2() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("f16c") &&
         __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}
#endif

#if HWY_TARGETS & HWY_AVX3
bool HasAvx512() {
  return HasAvx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512bw");
}
#endif

constexpr Choice kChoices[] = {
#if HWY_TARGETS & HWY_AVX3
    {"avx512", HasAvx512, N_AVX3::InstallAll},
#endif
#if HWY_TARGETS & HWY_AVX2
    {"avx2", HasAvx2, N_AVX2::InstallAll},
#endif
#if HWY_TARGETS & OMLITE_NEON
    {"neon", Always, HWY_NAMESPACE::InstallAll},
#endif
    {"scalar", Always, N_SCALAR::InstallAll},
};

}  // namespace

const char* AvailableTarget(size_t index) {
  for (const Choice& choice : kChoices) {
    if (choice.runs_here() && index-- == 0) return choice.name;
  }
  return nullptr;
}

Result<Target> SelectTarget(const char* name) {
  const char* source = "";
  if (name == nullptr) {
    name = std::getenv("OMLITE_SIMD");
    source = " (from OMLITE_SIMD)";
  }
  char available[64] = "";
  size_t length = 0;
  for (const Choice& choice : kChoices) {
    if (!choice.runs_here()) continue;
    if (name == nullptr || *name == '\0' || std::string_view(name) == choice.name) {
      Target target{.name = choice.name};
      choice.install(target);
      // Its operands are those of trelu; only its pipe differs.
      target.functions[static_cast<size_t>(isa::Opcode::kTStoreRelu)] =
          target.functions[static_cast<size_t>(isa::Opcode::kTRelu)];
      target.functions[static_cast<size_t>(isa::Opcode::kTAxpy)] =
          target.functions[static_cast<size_t>(isa::Opcode::kTFma)];
      return target;
    }
    length += std::snprintf(available + length, sizeof available - length, "%s%s", length == 0 ? "" : ", ",
                            choice.name);
  }
  return Errorf(Code::kInvalidArgument, "this CPU has no SIMD target '%.40s'%s; use one of: %s", name, source,
                available);
}

}  // namespace omlite::simd

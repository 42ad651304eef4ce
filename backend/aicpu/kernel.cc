#include "omlite/backend/aicpu/kernel.h"

namespace omlite::aicpu {

const Kernel* FindKernel(KernelId /*id*/) { return nullptr; }

}  // namespace omlite::aicpu

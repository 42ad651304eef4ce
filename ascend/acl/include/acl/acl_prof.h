/* Profiling calls, none of which is supported. OMLITE_ACL_TRACE=FILE records a timeline of any program. */
#ifndef OMLITE_ACL_ACL_PROF_H
#define OMLITE_ACL_ACL_PROF_H

#include "acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-use-using) */

#define ACL_PROF_ACL_API 0x1ULL
#define ACL_PROF_TASK_TIME 0x2ULL
#define ACL_PROF_AICORE_METRICS 0x4ULL
#define ACL_PROF_AICPU 0x8ULL
#define ACL_PROF_L2CACHE 0x10ULL
#define ACL_PROF_HCCL_TRACE 0x20ULL
#define ACL_PROF_TRAINING_TRACE 0x40ULL
#define ACL_PROF_MSPROFTX 0x80ULL
#define ACL_PROF_RUNTIME_API 0x100ULL

typedef enum aclprofAicoreMetrics {
  ACL_AICORE_ARITHMETIC_UTILIZATION = 0,
  ACL_AICORE_PIPE_UTILIZATION = 1,
  ACL_AICORE_MEMORY_BANDWIDTH = 2,
  ACL_AICORE_L0B_AND_WIDTH = 3,
  ACL_AICORE_RESOURCE_CONFLICT_RATIO = 4,
  ACL_AICORE_MEMORY_UB = 5,
  ACL_AICORE_NONE = 255
} aclprofAicoreMetrics;

typedef struct aclprofConfig aclprofConfig;
typedef struct aclprofAicoreEvents aclprofAicoreEvents;

OMLITE_ACL_UNSUPPORTED(aclError, aclprofInit, (const char*, size_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclprofFinalize, (void));
OMLITE_ACL_UNSUPPORTED(aclprofConfig*, aclprofCreateConfig,
                       (uint32_t*, uint32_t, aclprofAicoreMetrics, const aclprofAicoreEvents*, uint64_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclprofDestroyConfig, (const aclprofConfig*));
OMLITE_ACL_UNSUPPORTED(aclError, aclprofStart, (const aclprofConfig*));
OMLITE_ACL_UNSUPPORTED(aclError, aclprofStop, (const aclprofConfig*));

/* NOLINTEND(modernize-use-using) */
#ifdef __cplusplus
}
#endif

#endif

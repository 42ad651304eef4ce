/* omlite's AscendCL: the C API of Ascend applications, on simulated devices. Link with -lascendcl.
 * Valid as C99 and as C++11. docs/ascend.md lists what differs from a board. */
#ifndef OMLITE_ACL_ACL_H
#define OMLITE_ACL_ACL_H

#include "acl_base.h"
#include "acl_mdl.h"
#include "acl_op.h"
#include "acl_rt.h"

#define ACL_MAJOR_VERSION 1
#define ACL_MINOR_VERSION 10
#define ACL_PATCH_VERSION 0

#ifdef __cplusplus
extern "C" {
#endif

/* Comes first, and reads the OMLITE_ACL_ environment variables. `configPath` is null, empty, or a file with a
 * JSON object. A second call gives ACL_ERROR_REPEAT_INITIALIZE and changes nothing. */
ACL_FUNC_VISIBILITY aclError aclInit(const char* configPath);
/* Waits for all streams, aborts those still at work after OMLITE_ACL_TIMEOUT, and ends every context, stream,
 * event and model. Memory stays valid until it is freed. Leaks do not make it fail. aclInit may follow. */
ACL_FUNC_VISIBILITY aclError aclFinalize(void);
ACL_FUNC_VISIBILITY aclError aclrtGetVersion(int32_t* majorVersion, int32_t* minorVersion,
                                             int32_t* patchVersion);
/* Why this thread's last failed call failed, or null if none has since the last time this was called. The
 * text lasts until the thread calls this again. */
ACL_FUNC_VISIBILITY const char* aclGetRecentErrMsg(void);

#ifdef __cplusplus
}
#endif

#endif

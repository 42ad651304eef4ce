/* Codes, element types, data buffers and tensor descriptions.
 *
 * Any thread may call any function. One that fails returns a code, or else null or 0, and leaves its reason
 * for aclGetRecentErrMsg. An object that has been destroyed is recognized as such. */
#ifndef OMLITE_ACL_ACL_BASE_H
#define OMLITE_ACL_ACL_BASE_H

#include <stddef.h>
#include <stdint.h>

#include "error_codes/ge_error_codes.h"
#include "error_codes/rt_error_codes.h"

#define ACL_FUNC_VISIBILITY __attribute__((visibility("default")))

/* Declares a function that is here so that programs which refer to it build. It reads no argument, and
 * returns ACL_ERROR_API_NOT_SUPPORT, or else null or 0. */
#ifndef OMLITE_ACL_UNSUPPORTED
#define OMLITE_ACL_UNSUPPORTED(result, name, parameters) ACL_FUNC_VISIBILITY result name parameters
#endif

/* A code is an int in C++, so that `auto` gives an aclError, and a case label in both languages. */
#ifdef __cplusplus
#define OMLITE_ACL_CODE(name, value) static const int name = (value)
#else
#define OMLITE_ACL_CODE(name, value) enum { name = (value) }
#endif

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-use-using) */

typedef int aclError;
typedef uint16_t aclFloat16;
typedef void* aclrtStream;
typedef void* aclrtEvent;
typedef void* aclrtContext;
typedef struct aclDataBuffer aclDataBuffer;
typedef struct aclTensorDesc aclTensorDesc;

OMLITE_ACL_CODE(ACL_SUCCESS, 0);
OMLITE_ACL_CODE(ACL_ERROR_NONE, 0);

OMLITE_ACL_CODE(ACL_ERROR_INVALID_PARAM, 100000);
OMLITE_ACL_CODE(ACL_ERROR_UNINITIALIZE, 100001);
OMLITE_ACL_CODE(ACL_ERROR_REPEAT_INITIALIZE, 100002);
OMLITE_ACL_CODE(ACL_ERROR_INVALID_FILE, 100003);
OMLITE_ACL_CODE(ACL_ERROR_WRITE_FILE, 100004);
OMLITE_ACL_CODE(ACL_ERROR_INVALID_FILE_SIZE, 100005);
OMLITE_ACL_CODE(ACL_ERROR_PARSE_FILE, 100006);
OMLITE_ACL_CODE(ACL_ERROR_FILE_MISSING_ATTR, 100007);
OMLITE_ACL_CODE(ACL_ERROR_FILE_ATTR_INVALID, 100008);
OMLITE_ACL_CODE(ACL_ERROR_INVALID_DUMP_CONFIG, 100009);
OMLITE_ACL_CODE(ACL_ERROR_INVALID_PROFILING_CONFIG, 100010);
OMLITE_ACL_CODE(ACL_ERROR_INVALID_MODEL_ID, 100011);
OMLITE_ACL_CODE(ACL_ERROR_DESERIALIZE_MODEL, 100012);
OMLITE_ACL_CODE(ACL_ERROR_PARSE_MODEL, 100013);
OMLITE_ACL_CODE(ACL_ERROR_READ_MODEL_FAILURE, 100014);
OMLITE_ACL_CODE(ACL_ERROR_MODEL_SIZE_INVALID, 100015);
OMLITE_ACL_CODE(ACL_ERROR_MODEL_MISSING_ATTR, 100016);
OMLITE_ACL_CODE(ACL_ERROR_MODEL_INPUT_NOT_MATCH, 100017);
OMLITE_ACL_CODE(ACL_ERROR_MODEL_OUTPUT_NOT_MATCH, 100018);
OMLITE_ACL_CODE(ACL_ERROR_MODEL_NOT_DYNAMIC, 100019);
OMLITE_ACL_CODE(ACL_ERROR_OP_TYPE_NOT_MATCH, 100020);
OMLITE_ACL_CODE(ACL_ERROR_OP_INPUT_NOT_MATCH, 100021);
OMLITE_ACL_CODE(ACL_ERROR_OP_OUTPUT_NOT_MATCH, 100022);
OMLITE_ACL_CODE(ACL_ERROR_OP_ATTR_NOT_MATCH, 100023);
OMLITE_ACL_CODE(ACL_ERROR_OP_NOT_FOUND, 100024);
OMLITE_ACL_CODE(ACL_ERROR_OP_LOAD_FAILED, 100025);
OMLITE_ACL_CODE(ACL_ERROR_UNSUPPORTED_DATA_TYPE, 100026);
OMLITE_ACL_CODE(ACL_ERROR_FORMAT_NOT_MATCH, 100027);
OMLITE_ACL_CODE(ACL_ERROR_BIN_SELECTOR_NOT_REGISTERED, 100028);
OMLITE_ACL_CODE(ACL_ERROR_KERNEL_NOT_FOUND, 100029);
OMLITE_ACL_CODE(ACL_ERROR_BIN_SELECTOR_ALREADY_REGISTERED, 100030);
OMLITE_ACL_CODE(ACL_ERROR_KERNEL_ALREADY_REGISTERED, 100031);
OMLITE_ACL_CODE(ACL_ERROR_INVALID_QUEUE_ID, 100032);
OMLITE_ACL_CODE(ACL_ERROR_REPEAT_SUBSCRIBE, 100033);
OMLITE_ACL_CODE(ACL_ERROR_STREAM_NOT_SUBSCRIBE, 100034);
OMLITE_ACL_CODE(ACL_ERROR_THREAD_NOT_SUBSCRIBE, 100035);
OMLITE_ACL_CODE(ACL_ERROR_WAIT_CALLBACK_TIMEOUT, 100036);
OMLITE_ACL_CODE(ACL_ERROR_REPEAT_FINALIZE, 100037);
OMLITE_ACL_CODE(ACL_ERROR_NOT_STATIC_AIPP, 100038);
OMLITE_ACL_CODE(ACL_ERROR_COMPILING_STUB_MODE, 100039);
OMLITE_ACL_CODE(ACL_ERROR_GROUP_NOT_SET, 100040);
OMLITE_ACL_CODE(ACL_ERROR_GROUP_NOT_CREATE, 100041);
OMLITE_ACL_CODE(ACL_ERROR_PROF_ALREADY_RUN, 100042);
OMLITE_ACL_CODE(ACL_ERROR_PROF_NOT_RUN, 100043);
OMLITE_ACL_CODE(ACL_ERROR_DUMP_ALREADY_RUN, 100044);
OMLITE_ACL_CODE(ACL_ERROR_DUMP_NOT_RUN, 100045);
OMLITE_ACL_CODE(ACL_ERROR_PROF_REPEAT_SUBSCRIBE, 148046);
OMLITE_ACL_CODE(ACL_ERROR_PROF_API_CONFLICT, 148047);
OMLITE_ACL_CODE(ACL_ERROR_INVALID_MAX_OPQUEUE_NUM_CONFIG, 148048);
OMLITE_ACL_CODE(ACL_ERROR_INVALID_OPP_PATH, 148049);
OMLITE_ACL_CODE(ACL_ERROR_OP_UNSUPPORTED_DYNAMIC, 148050);
OMLITE_ACL_CODE(ACL_ERROR_RELATIVE_RESOURCE_NOT_CLEARED, 148051);
OMLITE_ACL_CODE(ACL_ERROR_UNSUPPORTED_JPEG, 148052);
OMLITE_ACL_CODE(ACL_ERROR_BAD_ALLOC, 200000);
OMLITE_ACL_CODE(ACL_ERROR_API_NOT_SUPPORT, 200001);
OMLITE_ACL_CODE(ACL_ERROR_INVALID_DEVICE, 200002);
OMLITE_ACL_CODE(ACL_ERROR_MEMORY_ADDRESS_UNALIGNED, 200003);
OMLITE_ACL_CODE(ACL_ERROR_RESOURCE_NOT_MATCH, 200004);
OMLITE_ACL_CODE(ACL_ERROR_INVALID_RESOURCE_HANDLE, 200005);
OMLITE_ACL_CODE(ACL_ERROR_FEATURE_UNSUPPORTED, 200006);
OMLITE_ACL_CODE(ACL_ERROR_PROF_MODULES_UNSUPPORTED, 200007);
OMLITE_ACL_CODE(ACL_ERROR_STORAGE_OVER_LIMIT, 300000);
OMLITE_ACL_CODE(ACL_ERROR_INTERNAL_ERROR, 500000);
OMLITE_ACL_CODE(ACL_ERROR_FAILURE, 500001);
OMLITE_ACL_CODE(ACL_ERROR_GE_FAILURE, 500002);
OMLITE_ACL_CODE(ACL_ERROR_RT_FAILURE, 500003);
OMLITE_ACL_CODE(ACL_ERROR_DRV_FAILURE, 500004);
OMLITE_ACL_CODE(ACL_ERROR_PROFILING_FAILURE, 500005);

#define ACL_TENSOR_SHAPE_RANGE_NUM 2
#define ACL_UNKNOWN_RANK 0xFFFFFFFFFFFFFFFE

typedef enum aclDataType {
  ACL_DT_UNDEFINED = -1,
  ACL_FLOAT = 0,
  ACL_FLOAT16 = 1,
  ACL_INT8 = 2,
  ACL_INT32 = 3,
  ACL_UINT8 = 4,
  ACL_INT16 = 6,
  ACL_UINT16 = 7,
  ACL_UINT32 = 8,
  ACL_INT64 = 9,
  ACL_UINT64 = 10,
  ACL_DOUBLE = 11,
  ACL_BOOL = 12,
  ACL_STRING = 13,
  ACL_COMPLEX64 = 16,
  ACL_COMPLEX128 = 17,
  ACL_BF16 = 27,
  ACL_INT4 = 29,
  ACL_UINT1 = 30,
  ACL_COMPLEX32 = 33
} aclDataType;

typedef enum aclFormat {
  ACL_FORMAT_UNDEFINED = -1,
  ACL_FORMAT_NCHW = 0,
  ACL_FORMAT_NHWC = 1,
  ACL_FORMAT_ND = 2,
  ACL_FORMAT_NC1HWC0 = 3,
  ACL_FORMAT_FRACTAL_Z = 4,
  ACL_FORMAT_NC1HWC0_C04 = 12,
  ACL_FORMAT_HWCN = 16,
  ACL_FORMAT_NDHWC = 27,
  ACL_FORMAT_FRACTAL_NZ = 29,
  ACL_FORMAT_NCDHW = 30,
  ACL_FORMAT_NDC1HWC0 = 32,
  ACL_FRACTAL_Z_3D = 33,
  ACL_FORMAT_NC = 35,
  ACL_FORMAT_NCL = 47
} aclFormat;

typedef enum aclMemType {
  ACL_MEMTYPE_DEVICE = 0,
  ACL_MEMTYPE_HOST = 1,
  ACL_MEMTYPE_HOST_COMPILE_INDEPENDENT = 2
} aclMemType;

typedef enum aclLogLevel { ACL_DEBUG = 0, ACL_INFO = 1, ACL_WARNING = 2, ACL_ERROR = 3 } aclLogLevel;

ACL_FUNC_VISIBILITY float aclFloat16ToFloat(aclFloat16 value);
ACL_FUNC_VISIBILITY aclFloat16 aclFloatToFloat16(float value);
/* 0 for a type whose elements are not whole bytes of a fixed number. */
ACL_FUNC_VISIBILITY size_t aclDataTypeSize(aclDataType dataType);

/* A data buffer is an address and a size. It never owns the memory. */
ACL_FUNC_VISIBILITY aclDataBuffer* aclCreateDataBuffer(void* data, size_t size);
ACL_FUNC_VISIBILITY aclError aclDestroyDataBuffer(const aclDataBuffer* dataBuffer);
ACL_FUNC_VISIBILITY aclError aclUpdateDataBuffer(aclDataBuffer* dataBuffer, void* data, size_t size);
ACL_FUNC_VISIBILITY void* aclGetDataBufferAddr(const aclDataBuffer* dataBuffer);
ACL_FUNC_VISIBILITY size_t aclGetDataBufferSizeV2(const aclDataBuffer* dataBuffer);
/* Fails for a size that 32 bits cannot hold. */
ACL_FUNC_VISIBILITY uint32_t aclGetDataBufferSize(const aclDataBuffer* dataBuffer);

ACL_FUNC_VISIBILITY aclTensorDesc* aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t* dims,
                                                       aclFormat format);
/* Takes null too, and frees a whole array of aclmdlCreateAndGetOpDesc. */
ACL_FUNC_VISIBILITY void aclDestroyTensorDesc(const aclTensorDesc* desc);
/* The size and the count are 0 if a dimension is open. */
ACL_FUNC_VISIBILITY size_t aclGetTensorDescSize(const aclTensorDesc* desc);
ACL_FUNC_VISIBILITY size_t aclGetTensorDescElementCount(const aclTensorDesc* desc);
ACL_FUNC_VISIBILITY size_t aclGetTensorDescNumDims(const aclTensorDesc* desc);
ACL_FUNC_VISIBILITY aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t index, int64_t* dimSize);
/* -1 on failure. */
ACL_FUNC_VISIBILITY int64_t aclGetTensorDescDim(const aclTensorDesc* desc, size_t index);
ACL_FUNC_VISIBILITY aclDataType aclGetTensorDescType(const aclTensorDesc* desc);
ACL_FUNC_VISIBILITY aclFormat aclGetTensorDescFormat(const aclTensorDesc* desc);
/* Copies the name, which has no effect on an operator. */
ACL_FUNC_VISIBILITY void aclSetTensorDescName(aclTensorDesc* desc, const char* name);
ACL_FUNC_VISIBILITY const char* aclGetTensorDescName(aclTensorDesc* desc);
/* A tensor is stored on the device as it was created. Restating that succeeds. Anything else gives
 * ACL_ERROR_API_NOT_SUPPORT, as does each operator that is given the description afterwards. */
ACL_FUNC_VISIBILITY aclError aclSetTensorFormat(aclTensorDesc* desc, aclFormat format);
ACL_FUNC_VISIBILITY aclError aclSetTensorOriginFormat(aclTensorDesc* desc, aclFormat format);
ACL_FUNC_VISIBILITY aclError aclSetTensorShape(aclTensorDesc* desc, int numDims, const int64_t* dims);
ACL_FUNC_VISIBILITY aclError aclSetTensorOriginShape(aclTensorDesc* desc, int numDims, const int64_t* dims);
ACL_FUNC_VISIBILITY aclError aclSetTensorPlaceMent(aclTensorDesc* desc, aclMemType memType);
/* These two are for the arrays of aclmdlCreateAndGetOpDesc. */
ACL_FUNC_VISIBILITY aclTensorDesc* aclGetTensorDescByIndex(aclTensorDesc* desc, size_t index);
ACL_FUNC_VISIBILITY void* aclGetTensorDescAddress(const aclTensorDesc* desc);

OMLITE_ACL_UNSUPPORTED(aclError, aclSetTensorShapeRange,
                       (aclTensorDesc*, size_t, int64_t[][ACL_TENSOR_SHAPE_RANGE_NUM]));
OMLITE_ACL_UNSUPPORTED(aclError, aclGetTensorDescDimRange, (const aclTensorDesc*, size_t, size_t, int64_t*));
OMLITE_ACL_UNSUPPORTED(aclError, aclSetTensorConst, (aclTensorDesc*, void*, size_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclSetTensorDynamicInput, (aclTensorDesc*, const char*));

/* The value of OMLITE_ACL_SOC, or "Ascend310P3". DVPP follows the rules of that chip. */
ACL_FUNC_VISIBILITY const char* aclrtGetSocName(void);

/* Writes a line to standard error if `logLevel` reaches ASCEND_GLOBAL_LOG_LEVEL. */
ACL_FUNC_VISIBILITY void aclAppLog(aclLogLevel logLevel, const char* func, const char* file, uint32_t line,
                                   const char* fmt, ...);
#define ACL_APP_LOG(level, ...) aclAppLog(level, __func__, __FILE__, __LINE__, __VA_ARGS__)

/* NOLINTEND(modernize-use-using) */
#ifdef __cplusplus
}
#endif

#endif

/* Single operators, converted by `atc-lite --singleop`. */
#ifndef OMLITE_ACL_ACL_OP_H
#define OMLITE_ACL_ACL_OP_H

#include "acl_base.h"
#include "acl_rt.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-use-using) */

typedef struct aclopAttr aclopAttr;
typedef struct aclopHandle aclopHandle;

typedef enum aclopEngineType {
  ACL_ENGINE_SYS = 0,
  ACL_ENGINE_AICORE = 1,
  ACL_ENGINE_VECTOR = 2
} aclopEngineType;

/* Registers the operators in a folder and up to three levels below it, until aclFinalize. */
ACL_FUNC_VISIBILITY aclError aclopSetModelDir(const char* modelDir);
/* Registers one operator from a copy of its file's bytes. */
ACL_FUNC_VISIBILITY aclError aclopLoad(const void* model, size_t modelSize);

/* Names and values are copied. Setting a name again replaces its value. */
ACL_FUNC_VISIBILITY aclopAttr* aclopCreateAttr(void);
ACL_FUNC_VISIBILITY void aclopDestroyAttr(const aclopAttr* attr);
ACL_FUNC_VISIBILITY aclError aclopSetAttrBool(aclopAttr* attr, const char* attrName, uint8_t attrValue);
ACL_FUNC_VISIBILITY aclError aclopSetAttrInt(aclopAttr* attr, const char* attrName, int64_t attrValue);
ACL_FUNC_VISIBILITY aclError aclopSetAttrFloat(aclopAttr* attr, const char* attrName, float attrValue);
ACL_FUNC_VISIBILITY aclError aclopSetAttrString(aclopAttr* attr, const char* attrName, const char* attrValue);
ACL_FUNC_VISIBILITY aclError aclopSetAttrDataType(aclopAttr* attr, const char* attrName,
                                                  aclDataType attrValue);
ACL_FUNC_VISIBILITY aclError aclopSetAttrListBool(aclopAttr* attr, const char* attrName, int numValues,
                                                  const uint8_t* values);
ACL_FUNC_VISIBILITY aclError aclopSetAttrListInt(aclopAttr* attr, const char* attrName, int numValues,
                                                 const int64_t* values);
ACL_FUNC_VISIBILITY aclError aclopSetAttrListFloat(aclopAttr* attr, const char* attrName, int numValues,
                                                   const float* values);

/* Queues the registered operator that has exactly this type, these tensors and these attributes. `attr` may
 * be null. An optional input that is left out has the type ACL_DT_UNDEFINED. */
ACL_FUNC_VISIBILITY aclError aclopExecuteV2(const char* opType, int numInputs, aclTensorDesc* inputDesc[],
                                            aclDataBuffer* inputs[], int numOutputs,
                                            aclTensorDesc* outputDesc[], aclDataBuffer* outputs[],
                                            aclopAttr* attr, aclrtStream stream);
ACL_FUNC_VISIBILITY aclError aclopExecute(const char* opType, int numInputs,
                                          const aclTensorDesc* const inputDesc[],
                                          const aclDataBuffer* const inputs[], int numOutputs,
                                          const aclTensorDesc* const outputDesc[],
                                          aclDataBuffer* const outputs[], const aclopAttr* attr,
                                          aclrtStream stream);
/* Queues the registered Cast between these two tensors. */
ACL_FUNC_VISIBILITY aclError aclopCast(const aclTensorDesc* srcDesc, const aclDataBuffer* srcBuffer,
                                       const aclTensorDesc* dstDesc, aclDataBuffer* dstBuffer,
                                       uint8_t truncate, aclrtStream stream);

/* A handle keeps a copy of the type, tensors and attributes of a registered operator. */
ACL_FUNC_VISIBILITY aclError aclopCreateHandle(const char* opType, int numInputs,
                                               const aclTensorDesc* const inputDesc[], int numOutputs,
                                               const aclTensorDesc* const outputDesc[],
                                               const aclopAttr* opAttr, aclopHandle** handle);
ACL_FUNC_VISIBILITY void aclopDestroyHandle(aclopHandle* handle);
ACL_FUNC_VISIBILITY aclError aclopExecWithHandle(aclopHandle* handle, int numInputs,
                                                 const aclDataBuffer* const inputs[], int numOutputs,
                                                 aclDataBuffer* const outputs[], aclrtStream stream);

OMLITE_ACL_UNSUPPORTED(aclError, aclopSetAttrListString, (aclopAttr*, const char*, int, const char**));
OMLITE_ACL_UNSUPPORTED(aclError, aclopSetAttrListDataType,
                       (aclopAttr*, const char*, int, const aclDataType*));
OMLITE_ACL_UNSUPPORTED(aclError, aclopSetAttrListListInt,
                       (aclopAttr*, const char*, int, const int*, const int64_t* const*));
OMLITE_ACL_UNSUPPORTED(aclError, aclopInferShape,
                       (const char*, int, aclTensorDesc**, aclDataBuffer**, int, aclTensorDesc**,
                        aclopAttr*));

/* NOLINTEND(modernize-use-using) */
#ifdef __cplusplus
}
#endif

#endif

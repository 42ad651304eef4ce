/* The runtime for C99, and for other languages through their foreign function interfaces. It is in libomlite.
 *
 * A function that can fail returns a code, and omlite_error_message() then has the reason. It leaves its
 * results untouched. A null pointer where none is allowed gives OMLITE_INVALID_ARGUMENT; a function that
 * returns no code then gives 0 or NULL, or does nothing.
 *
 * Any number of threads may share a model. A session serves one thread at a time, except for
 * omlite_session_cancel(). Text and shapes belong to the model or session that gave them. Text ends with a
 * zero byte, and is the source model's own: escape it before showing it. */

#ifndef OMLITE_OMLITE_H
#define OMLITE_OMLITE_H

#include <stddef.h>
#include <stdint.h>

#define OMLITE_C_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-use-using) */

/* The numbers never change. They are those of omlite::Code. */
typedef enum omlite_code {
  OMLITE_OK = 0,
  OMLITE_IO = 1,
  OMLITE_INVALID_ARGUMENT = 2,
  OMLITE_INVALID_MODEL = 3,
  OMLITE_UNSUPPORTED = 4,
  OMLITE_UNKNOWN_SHAPE = 5,
  OMLITE_DAMAGED_FILE = 6,
  OMLITE_NEWER_FORMAT = 7,
  OMLITE_ARENA_TOO_SMALL = 8,
  OMLITE_OUT_OF_MEMORY = 9,
  OMLITE_OUT_OF_RANGE = 10,
  OMLITE_ILLEGAL_PROGRAM = 11,
  OMLITE_LIMIT_EXCEEDED = 12,
  OMLITE_INTERNAL = 13,
  OMLITE_CANCELLED = 14,
  OMLITE_DEADLINE_EXCEEDED = 15
} omlite_code;

/* An element type, as ONNX numbers it. Those narrower than a byte, which have no name here, take one each. */
typedef int32_t omlite_type;
enum {
  OMLITE_ANY_TYPE = 0, /* As an argument, it skips the check of the type. */
  OMLITE_F32 = 1,
  OMLITE_U8 = 2,
  OMLITE_I8 = 3,
  OMLITE_U16 = 4,
  OMLITE_I16 = 5,
  OMLITE_I32 = 6,
  OMLITE_I64 = 7,
  OMLITE_BOOL = 9,
  OMLITE_F16 = 10,
  OMLITE_F64 = 11,
  OMLITE_U32 = 12,
  OMLITE_U64 = 13,
  OMLITE_BF16 = 16
};

typedef int32_t omlite_role;
enum { OMLITE_INPUT = 0, OMLITE_OUTPUT = 1, OMLITE_STATE = 2 };

typedef struct omlite_model omlite_model;
typedef struct omlite_session omlite_session;

/* Dense and row-major. */
typedef struct omlite_tensor_info {
  const char* name;
  omlite_type type;
  size_t rank;
  const int64_t* shape;       /* In a model, an open axis is at its greatest. */
  const int64_t* least_shape; /* Where it is below the model's shape, the axis is open. */
  size_t bytes;
  int sized_by_data; /* Each run decides this output's shape, which is at its bounds until then. */
} omlite_tensor_info;

typedef struct omlite_dimension_info {
  const char* name;
  int64_t low;
  int64_t high;
} omlite_dimension_info;

typedef struct omlite_metadata_entry {
  const char* key;
  const char* value;
  size_t value_bytes; /* A value may hold zero bytes. */
} omlite_metadata_entry;

/* All zeros are the defaults. The fields are those of omlite::SessionOptions. */
typedef struct omlite_session_options {
  int threads;
  void* arena; /* At a multiple of 64, and alive as long as the session. NULL lets it allocate. */
  size_t arena_bytes;
  void* worker_memory; /* Likewise, for threads * omlite_model_worker_bytes(). */
  size_t worker_memory_bytes;
  const char* simd_target;
  int check;
  uint64_t seed;
} omlite_session_options;

/* Why this thread's last failed call failed. Valid until its next failure; empty before the first. */
OMLITE_C_API const char* omlite_error_message(void);
/* "f32", "i64"..., or NULL for a number that is no type. The text is static. */
OMLITE_C_API const char* omlite_type_name(omlite_type type);

/* Reads and verifies an .om file. */
OMLITE_C_API omlite_code omlite_model_open(const char* path, omlite_model** model);
/* Uses the weights in place, so `data` must start at a multiple of 8, and outlive the model and its sessions.
 */
OMLITE_C_API omlite_code omlite_model_from_memory(const void* data, size_t bytes, omlite_model** model);
OMLITE_C_API omlite_code omlite_model_from_copy(const void* data, size_t bytes, omlite_model** model);
/* Its sessions stay usable: its memory goes with the last of them. */
OMLITE_C_API void omlite_model_free(omlite_model* model);

OMLITE_C_API size_t omlite_model_tensor_count(const omlite_model* model, omlite_role role);
OMLITE_C_API omlite_code omlite_model_find_tensor(const omlite_model* model, omlite_role role,
                                                  const char* name, size_t* index);
/* At least 1. A model that was not converted for gears has only gear 0. */
OMLITE_C_API size_t omlite_model_gear_count(const omlite_model* model);
OMLITE_C_API omlite_code omlite_model_tensor(const omlite_model* model, size_t gear, omlite_role role,
                                             size_t index, omlite_tensor_info* info);
/* The open dimensions of the inputs, with the ranges that the model was converted for. */
OMLITE_C_API size_t omlite_model_dimension_count(const omlite_model* model);
OMLITE_C_API omlite_code omlite_model_dimension(const omlite_model* model, size_t index,
                                                omlite_dimension_info* info);
/* The ONNX model's metadata_props. */
OMLITE_C_API size_t omlite_model_metadata_count(const omlite_model* model);
OMLITE_C_API omlite_code omlite_model_metadata(const omlite_model* model, size_t index,
                                               omlite_metadata_entry* entry);
/* The value, or NULL if there is no such key. */
OMLITE_C_API const char* omlite_model_find_metadata(const omlite_model* model, const char* key);
/* A session computes in exactly arena + threads * worker bytes. */
OMLITE_C_API size_t omlite_model_arena_bytes(const omlite_model* model);
OMLITE_C_API size_t omlite_model_worker_bytes(const omlite_model* model);
OMLITE_C_API size_t omlite_model_weight_bytes(const omlite_model* model);

/* `options` may be NULL. It starts with each open dimension at its greatest, and with its state reset. */
OMLITE_C_API omlite_code omlite_session_create(omlite_model* model, const omlite_session_options* options,
                                               omlite_session** session);
OMLITE_C_API void omlite_session_free(omlite_session* session);

/* Any shape in the input's ranges, or one of a gear. Inputs that share a dimension follow. */
OMLITE_C_API omlite_code omlite_session_set_input_shape(omlite_session* session, size_t index,
                                                        const int64_t* shape, size_t rank);
OMLITE_C_API omlite_code omlite_session_set_gear(omlite_session* session, size_t gear);
/* A tensor at its present shape; after a run, an output's is the real one. Valid until the next run or change
 * of a shape. */
OMLITE_C_API omlite_code omlite_session_tensor(const omlite_session* session, omlite_role role, size_t index,
                                               omlite_tensor_info* info);

/* An input's elements in the arena, for the caller to fill. Valid until a shape changes. `bytes` may be NULL.
 */
OMLITE_C_API omlite_code omlite_session_input(omlite_session* session, size_t index, omlite_type type,
                                              void** data, size_t* bytes);
/* An output's elements. The next run overwrites them. */
OMLITE_C_API omlite_code omlite_session_output(const omlite_session* session, size_t index, omlite_type type,
                                               const void** data, size_t* bytes);
/* A state's elements, to read or to set between runs. Not for a state that grows. */
OMLITE_C_API omlite_code omlite_session_state(omlite_session* session, size_t index, omlite_type type,
                                              void** data, size_t* bytes);
/* Makes runs use the caller's buffer, with no copy. It must stay alive while it is bound and the session
 * runs. An input's has its present size, and an output's may be longer. NULL returns the tensor to the arena.
 */
OMLITE_C_API omlite_code omlite_session_bind_input(omlite_session* session, size_t index, omlite_type type,
                                                   const void* data, size_t bytes);
OMLITE_C_API omlite_code omlite_session_bind_output(omlite_session* session, size_t index, omlite_type type,
                                                    void* data, size_t bytes);

/* Computes the outputs, and allocates nothing if it succeeds. After a failure the session stays usable, but
 * they are unspecified, and so is a state that runs overwrite. */
OMLITE_C_API omlite_code omlite_session_run(omlite_session* session);
/* The same, but it fails with OMLITE_DEADLINE_EXCEEDED once that time has passed. */
OMLITE_C_API omlite_code omlite_session_run_within(omlite_session* session, uint64_t microseconds);
/* Ends the run in progress, or else the next one, with OMLITE_CANCELLED. Any thread or a signal handler may
 * call it. */
OMLITE_C_API void omlite_session_cancel(omlite_session* session);

OMLITE_C_API void omlite_session_reset_state(omlite_session* session);
/* The positions that growing states, such as a decoder's cache, hold and have room for. 0 if none grows. */
OMLITE_C_API int64_t omlite_session_state_length(const omlite_session* session);
OMLITE_C_API int64_t omlite_session_state_capacity(const omlite_session* session);
/* Forgets the positions from `length` on. */
OMLITE_C_API omlite_code omlite_session_truncate_state(omlite_session* session, int64_t length);
/* Copy all states to and from the caller's memory. Saving takes exactly the bytes that the first gives. */
OMLITE_C_API size_t omlite_session_saved_state_bytes(const omlite_session* session);
OMLITE_C_API omlite_code omlite_session_save_state(const omlite_session* session, void* data, size_t bytes);
OMLITE_C_API omlite_code omlite_session_restore_state(omlite_session* session, const void* data,
                                                      size_t bytes);
OMLITE_C_API void omlite_session_set_seed(omlite_session* session, uint64_t seed);

/* NOLINTEND(modernize-use-using) */
#ifdef __cplusplus
}
#endif

#endif

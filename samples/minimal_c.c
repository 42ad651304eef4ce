/* minimal.cc in C99: open a model, fill its input, run, read the output.
 *   minimal_c fashion.om */

#include <omlite/omlite.h>
#include <stdio.h>

static omlite_code Run(omlite_session* session) {
  void* input = NULL;
  const void* output = NULL;
  size_t bytes = 0;
  omlite_code code = omlite_session_input(session, 0, OMLITE_F32, &input, &bytes);
  if (code != OMLITE_OK) return code;
  for (size_t i = 0; i < bytes / sizeof(float); ++i) ((float*)input)[i] = 0.5F;

  code = omlite_session_run(session);
  if (code == OMLITE_OK) code = omlite_session_output(session, 0, OMLITE_F32, &output, &bytes);
  if (code != OMLITE_OK) return code;
  for (size_t i = 0; i < bytes / sizeof(float); ++i) printf("%g\n", ((const float*)output)[i]);
  return OMLITE_OK;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fputs("usage: minimal_c MODEL.om\n", stderr);
    return 1;
  }
  const omlite_session_options options = {.threads = 2};
  omlite_model* model = NULL;
  omlite_session* session = NULL;
  omlite_code code = omlite_model_open(argv[1], &model);
  if (code == OMLITE_OK) code = omlite_session_create(model, &options, &session);
  if (code == OMLITE_OK) code = Run(session);
  if (code != OMLITE_OK) fprintf(stderr, "%s\n", omlite_error_message());
  omlite_session_free(session);
  omlite_model_free(model);
  return code != OMLITE_OK;
}

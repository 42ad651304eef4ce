#include <unistd.h>

#include "omlite/tests/ascend/fixture.h"

namespace omlite::test {
namespace {

constexpr const char* kSquareMinus =
    "g (float[1,1,1,2] a, float[2] b) => (float[1,1,1,2] y) { t = Mul(a, a) y = Sub(t, b) }";
constexpr const char* kOpenSum = "g (float[N,C,H,W] a, float[M] b) => (float[N,C,H,W] y) { y = Add(a, b) }";

TEST_CASE("a model loads in four ways, and runs at once or on a stream") {
  Acl acl({{"OMLITE_ACL_THREADS", "2"}});
  const std::string path = acl.Convert(kSquareMinus);
  std::string file = acl.Read("net.om");
  size_t work_size = 0, weight_size = 0, work_again = 0, weight_again = 0;
  Do(aclmdlQuerySize(path.c_str(), &work_size, &weight_size));
  Do(aclmdlQuerySizeFromMem(file.data(), file.size(), &work_again, &weight_again));
  CHECK((work_size == work_again && weight_size == weight_again));
  float* work = acl.Upload(Floats(work_size)) + 1;
  float* weights = acl.Upload(Floats(weight_size));

  uint32_t ids[4];
  Refused(aclmdlLoadFromFileWithMem(path.c_str(), ids, work, 1, nullptr, 0), ACL_ERROR_INVALID_PARAM,
          "asks for");
  Refused(aclmdlLoadFromMemWithMem(file.data(), file.size(), ids, nullptr, 0, file.data(), file.size()),
          ACL_ERROR_INVALID_PARAM, "host memory");
  Refused(aclmdlLoadFromFile("none.om", ids), 145002, "none.om");
  Refused(aclmdlLoadFromMem("IMOD....", 8, ids), ACL_ERROR_PARSE_MODEL, "Huawei's atc");
  Refused(aclmdlQuerySize(nullptr, &work_again, &weight_again), ACL_ERROR_INVALID_PARAM, "null");
  Refused(aclmdlQuerySizeFromMem(file.data(), 100, &work_again, &weight_again), ACL_ERROR_PARSE_MODEL,
          "truncated");
  Do(aclmdlLoadFromFile(path.c_str(), &ids[0]));
  Do(aclmdlLoadFromMem(file.data(), file.size(), &ids[1]));
  Do(aclmdlLoadFromFileWithMem(path.c_str(), &ids[2], work, work_size, weights, weight_size));
  Do(aclmdlLoadFromMemWithMem(file.data(), file.size(), &ids[3], work, work_size, weights, weight_size));
  file.assign(file.size(), '\0');

  for (const uint32_t id : ids) {
    aclDataBuffer* a = acl.Buffer({2, 3, 9});
    aclDataBuffer* y = acl.Buffer({0, 0, 9});
    aclmdlDataset* inputs = acl.Dataset({a, acl.Buffer({1, 2})});
    Do(aclmdlExecute(id, inputs, acl.Dataset({y})));
    CHECK(Download(y) == Floats{3, 7, 9});
    Do(aclmdlExecuteAsync(id, inputs, acl.Dataset({a}), nullptr));  // in place
    Do(aclmdlUnload(id));
    Do(aclrtSynchronizeStream(nullptr));
    CHECK(Download(a) == Floats{3, 7, 9});
    Refused(aclmdlExecute(id, inputs, inputs), ACL_ERROR_INVALID_MODEL_ID, "has been unloaded");
  }
  Refused(aclmdlUnload(0), ACL_ERROR_INVALID_MODEL_ID, "never loaded");
}

TEST_CASE("options choose among the same four ways") {
  Acl acl;
  const std::string path = acl.Convert(kSquareMinus);
  const std::string file = acl.Read("net.om");
  aclmdlConfigHandle* options = aclmdlCreateConfigHandle();
  const auto set = [&]<typename T>(aclmdlConfigAttr option, T value) {
    return aclmdlSetConfigOpt(options, option, static_cast<const void*>(&value), sizeof(T));
  };
  uint32_t id = 0;
  Refused(aclmdlLoadWithConfig(options, &id), kBad, "ACL_MDL_LOAD_TYPE_SIZET is 0");
  Refused(set(ACL_MDL_MEM_SIZET, 1), kBad, "takes 8 bytes, not 4");
  Refused(set(ACL_MDL_INPUTQ_NUM_SIZET, size_t{1}), ACL_ERROR_API_NOT_SUPPORT, "option 9");
  Do(set(ACL_MDL_PRIORITY_INT32, 1));
  Do(set(ACL_MDL_PATH_PTR, std::string(path).c_str()));
  Do(set(ACL_MDL_MEM_ADDR_PTR, file.data()));
  Do(set(ACL_MDL_MEM_SIZET, file.size()));
  Do(set(ACL_MDL_WORKSPACE_ADDR_PTR, acl.Upload(Floats(1024))));
  for (size_t type = ACL_MDL_LOAD_FROM_FILE; type <= ACL_MDL_LOAD_FROM_MEM_WITH_MEM; ++type) {
    Do(set(ACL_MDL_LOAD_TYPE_SIZET, type));
    Do(set(ACL_MDL_WORKSPACE_SIZET, size_t{1}));
    CHECK(aclmdlLoadWithConfig(options, &id) == (type % 2 == 0 ? kBad : ACL_SUCCESS));
    Do(set(ACL_MDL_WORKSPACE_SIZET, size_t{4096}));
    Do(aclmdlLoadWithConfig(options, &id));
    aclDataBuffer* a = acl.Buffer({2, 3});
    Do(aclmdlExecute(id, acl.Dataset({a, a}), acl.Dataset({a})));
    CHECK(Download(a) == Floats{2, 6});
  }
  Do(aclmdlDestroyConfigHandle(options));
  Refused(aclmdlDestroyConfigHandle(options), kBad, "has been destroyed");
}

TEST_CASE("only an input with AIPP is a frame in NHWC") {
  Acl acl;
  acl.Write("aipp.cfg", "aipp_op { aipp_mode: static input_format: RGB888_U8 mean_chn_1: 1 }");
  const Loaded model(
      acl.Convert("g (float[N,3,1,2] x, uint8[1,3,1,2] mask) => (float[N,3,1,2] y) { m = Cast<to = 1>(mask) "
                  "y = Mul(x, m) }",
                  {"--insert_op_conf=aipp.cfg", "--input_shape=x:-1,3,1,2", "--dynamic_batch_size=1,2"}));
  const auto facts = [&](size_t index) {
    aclmdlInputAippType type{};
    size_t attached = 0;
    Do(aclmdlGetAippType(model.id, index, &type, &attached));
    CHECK(attached == ACL_INVALID_NODE_INDEX);
    return Dims{type, aclmdlGetInputFormat(model.desc, index), aclmdlGetInputDataType(model.desc, index),
                static_cast<int64_t>(aclmdlGetInputSizeByIndex(model.desc, index))};
  };
  CHECK(facts(0) == Dims{ACL_DATA_WITH_STATIC_AIPP, ACL_FORMAT_NHWC, ACL_UINT8, 12});
  CHECK(facts(1) == Dims{ACL_DATA_WITHOUT_AIPP, ACL_FORMAT_NCHW, ACL_UINT8, 6});
  CHECK(model.DimsBy(aclmdlGetInputDims) == Dims{-1, 1, 2, 3});
  Refused(aclmdlGetAippType(model.id, 3, nullptr, nullptr), kBad, "no input 3");

  aclmdlDataset* inputs = acl.Dataset({acl.Buffer(acl.Upload("\1\2\3\4\5\6", 6), 6),
                                       acl.Buffer(acl.Upload("\1\1\1\1\1\2", 6), 6), acl.Buffer({0, 0})});
  aclDataBuffer* y = acl.Buffer(Floats(6));
  Do(aclmdlSetDynamicBatchSize(model.id, inputs, 2, 1));
  Do(aclmdlExecute(model.id, inputs, acl.Dataset({y})));
  CHECK(Download(y) == Floats{1, 4, 1, 4, 3, 12});
}

TEST_CASE("a run checks its buffers and its context") {
  Acl acl;
  const Loaded model(acl.Convert(kSquareMinus));
  Floats host(2);
  aclDataBuffer* good = acl.Buffer({2, 3});
  aclDataBuffer* allocated = acl.Buffer(nullptr, 0);
  aclmdlDataset* inputs = acl.Dataset({good, good});
  aclmdlDataset* outputs = acl.Dataset({allocated});
  const auto with = [&](aclDataBuffer* b) {
    return aclmdlExecute(model.id, acl.Dataset({good, b}), outputs);
  };
  Refused(with(acl.Buffer(host.data(), 8)), ACL_ERROR_INVALID_PARAM, "is host memory");
  Refused(with(acl.Buffer(Floats{1})), ACL_ERROR_MODEL_INPUT_NOT_MATCH, "input 1 ('b') is f32[2]");
  Refused(with(acl.Buffer(acl.Upload(Floats(8)) + 7, 8)), ACL_ERROR_INVALID_PARAM, "past the end");
  Refused(aclmdlExecute(model.id, outputs, outputs), ACL_ERROR_MODEL_INPUT_NOT_MATCH, "2 inputs");
  Refused(aclmdlExecuteAsync(model.id, inputs, inputs, nullptr), ACL_ERROR_MODEL_OUTPUT_NOT_MATCH,
          "1 outputs");
  CHECK(aclGetDataBufferAddr(allocated) == nullptr);

  char* misaligned = reinterpret_cast<char*>(acl.Upload(Floats(3))) + 1;
  Do(aclrtMemcpy(misaligned, 8, Floats{1, 2}.data(), 8, ACL_MEMCPY_HOST_TO_DEVICE));
  Do(with(acl.Buffer(misaligned, 8)));
  CHECK(Download(allocated) == Floats{3, 7});

  aclrtContext other = nullptr;
  Do(aclrtCreateContext(&other, 0));
  Refused(aclmdlExecute(model.id, inputs, outputs), ACL_ERROR_RT_MODEL_CONTEXT, "another context");
  Refused(aclmdlUnload(model.id), ACL_ERROR_RT_MODEL_CONTEXT, "another context");
  Do(aclrtFree(aclGetDataBufferAddr(allocated)));
}

TEST_CASE("a description outlives its model") {
  const Acl acl;
  const Loaded model(
      acl.Convert("g (float[1,1,1,2] a) => (int64[1,1,1,1] i) { k = Constant<value = int64[1] {1}>() v, i = "
                  "TopK(a, k) }"));
  Do(aclmdlUnload(model.id));
  aclmdlDesc* desc = model.desc;
  const auto facts = [&] {
    return std::vector{aclmdlGetNumInputs(desc), aclmdlGetNumOutputs(desc),
                       aclmdlGetInputSizeByIndex(desc, 0), aclmdlGetOutputSizeByIndex(desc, 0)};
  };
  const auto kinds = [&] {
    return std::vector<int>{aclmdlGetInputDataType(desc, 0), aclmdlGetOutputDataType(desc, 0),
                            aclmdlGetInputFormat(desc, 0), aclmdlGetOutputFormat(desc, 0)};
  };
  CHECK(facts() == std::vector<size_t>{1, 1, 8, 8});
  CHECK(kinds() == std::vector<int>{ACL_FLOAT, ACL_INT64, ACL_FORMAT_NCHW, ACL_FORMAT_ND});
  CHECK(model.DimsBy(aclmdlGetInputDimsV2) == Dims{1, 1, 1, 2});
  CHECK(model.DimsBy(aclmdlGetCurOutputDims) == Dims{1, 1, 1, 1});
  CHECK(std::string(aclmdlGetInputNameByIndex(desc, 0)) == "a");
  const std::string output = aclmdlGetOutputNameByIndex(desc, 0);
  CHECK((output.size() > 4 && output.ends_with(":1:i")));
  for (const char* name : {"i", output.c_str()}) {
    size_t index = 9;
    Do(aclmdlGetOutputIndexByName(desc, name, &index));
    CHECK(index == 0);
  }
  size_t count = 9;
  Refused(aclmdlGetInputIndexByName(desc, ACL_DYNAMIC_TENSOR_NAME, &count), ACL_ERROR_INVALID_PARAM,
          "only 'a'");
  aclmdlBatch batch{9};
  aclmdlHW hw{9};
  Do(aclmdlGetDynamicBatch(desc, &batch));
  Do(aclmdlGetDynamicHW(desc, -1, &hw));
  Do(aclmdlGetInputDynamicGearCount(desc, -1, &count));
  CHECK(batch.batchCount + hw.hwCount + count == 0);

  desc = aclmdlCreateDesc();
  Refused(aclmdlGetDesc(desc, model.id), ACL_ERROR_INVALID_MODEL_ID, "unloaded");
  CHECK(facts() == std::vector<size_t>(4));
  CHECK(kinds() == std::vector<int>(4, -1));
  CHECK((std::string(aclmdlGetInputNameByIndex(desc, 0)) + aclmdlGetOutputNameByIndex(desc, 0)).empty());
  for (const int code :
       {aclmdlGetDynamicBatch(desc, &batch), aclmdlGetDynamicHW(desc, -1, &hw),
        aclmdlGetInputDynamicGearCount(desc, -1, &count), aclmdlGetOutputIndexByName(desc, "i", &count)})
    CHECK(code == ACL_ERROR_INVALID_PARAM);
  Do(aclmdlDestroyDesc(desc));
  Refused(aclmdlDestroyDesc(desc), ACL_ERROR_INVALID_PARAM, "destroyed");
}

TEST_CASE("batch gears have an extra input, and the largest runs until one is chosen") {
  Acl acl;
  const Loaded model(acl.Convert(kOpenSum, {"--input_shape=a:-1,1,1,1;b:1", "--dynamic_batch_size=1,3,2"}));
  size_t index = 0;
  aclmdlBatch batch;
  Do(aclmdlGetInputIndexByName(model.desc, ACL_DYNAMIC_TENSOR_NAME, &index));
  Do(aclmdlGetDynamicBatch(model.desc, &batch));
  CHECK((index == 2 && aclmdlGetNumInputs(model.desc) == 3 && aclmdlGetInputSizeByIndex(model.desc, 2) == 8));
  CHECK(Dims(batch.batch, batch.batch + batch.batchCount) == Dims{1, 3, 2});
  CHECK(model.DimsBy(aclmdlGetInputDims) == Dims{-1, 1, 1, 1});
  CHECK(aclmdlGetInputSizeByIndex(model.desc, 0) == 12);

  aclDataBuffer* a = acl.Buffer({1, 2, 3});
  aclDataBuffer* y = acl.Buffer({0, 0, 0});
  aclDataBuffer* b = acl.Buffer(Floats{10});
  aclmdlDataset* inputs = acl.Dataset({a, b, acl.Buffer({0, 0})});
  Do(aclmdlExecute(model.id, inputs, acl.Dataset({y})));
  CHECK(Download(y) == Floats{11, 12, 13});
  Refused(aclmdlExecute(model.id, acl.Dataset({a, b}), acl.Dataset({y})), ACL_ERROR_MODEL_INPUT_NOT_MATCH,
          ACL_DYNAMIC_TENSOR_NAME);
  Refused(aclmdlSetDynamicBatchSize(model.id, inputs, 2, 4), ACL_ERROR_GE_DYNAMIC_BATCH_SIZE_INVALID,
          "only [1] [3] [2]");
  Refused(aclmdlSetDynamicBatchSize(model.id, inputs, 0, 2), ACL_ERROR_INVALID_PARAM, "is input 2");
  Refused(aclmdlSetDynamicHWSize(model.id, inputs, 2, 1, 1), ACL_ERROR_MODEL_NOT_DYNAMIC,
          "--dynamic_image_size");
  Do(aclmdlSetDynamicBatchSize(model.id, inputs, 2, 2));
  CHECK(model.DimsBy(aclmdlGetCurOutputDims) == Dims{2, 1, 1, 1});
  CHECK(model.DimsBy(aclmdlGetOutputDims) == Dims{3, 1, 1, 1});
  Do(aclUpdateDataBuffer(a, acl.Upload({5, 6}), 8));
  Do(aclmdlExecute(model.id, inputs, acl.Dataset({y})));
  CHECK(Download(y) == Floats{15, 16, 13});
}

TEST_CASE("gears by image size and by dimensions") {
  Acl acl;
  aclDataBuffer* y = acl.Buffer(Floats(4));
  const auto make_inputs = [&] {
    return acl.Dataset({acl.Buffer({1, 2, 3, 4}), acl.Buffer({10, 20}), acl.Buffer({0, 0})});
  };

  const Loaded images(
      acl.Convert(kOpenSum, {"--input_shape=a:1,1,-1,-1;b:1", "--dynamic_image_size=2,2;1,3"}));
  aclmdlHW hw;
  Do(aclmdlGetDynamicHW(images.desc, -1, &hw));
  CHECK((hw.hwCount == 2 && hw.hw[1][0] == 1 && hw.hw[1][1] == 3));
  aclmdlDataset* inputs = make_inputs();
  Do(aclmdlSetDynamicHWSize(images.id, inputs, 2, 1, 3));
  Do(aclmdlExecute(images.id, inputs, acl.Dataset({y})));
  CHECK(Download(y) == Floats{11, 12, 13, 0});

  const Loaded any(acl.Convert(
      kOpenSum, {"--input_shape=b:-1;a:1,1,1,-1", "--dynamic_dims=1,4;2,2", "--input_format=ND"}));
  size_t count = 0;
  aclmdlIODims gears[2];
  Do(aclmdlGetInputDynamicGearCount(any.desc, -1, &count));
  Refused(aclmdlGetInputDynamicDims(any.desc, -1, gears, 1), ACL_ERROR_INVALID_PARAM, "has 2 gears");
  Do(aclmdlGetInputDynamicDims(any.desc, -1, gears, count));
  CHECK(Dims(gears[1].dims, gears[1].dims + gears[1].dimCount) == Dims{2, 1, 1, 1, 2});
  CHECK(aclmdlGetInputFormat(any.desc, 0) == ACL_FORMAT_ND);
  Refused(aclmdlExecute(any.id, inputs, acl.Dataset({y})), ACL_ERROR_GE_PARAM_INVALID, "another model");
  Do(aclmdlSetInputDynamicDims(any.id, inputs, 2, &gears[1]));
  Do(aclmdlExecute(any.id, inputs, acl.Dataset({y})));
  CHECK(Download(y) == Floats{11, 22, 13, 0});
  gears[1].dimCount = 2;
  Refused(aclmdlSetInputDynamicDims(any.id, inputs, 2, &gears[1]), ACL_ERROR_GE_PARAM_INVALID,
          "no gear [2,1]");
}

TEST_CASE("an output sized by data reports its shape") {
  Acl acl;
  const Loaded model(acl.Convert("g (float[4] x) => (int64[1,N] y) { y = NonZero(x) }"));
  aclmdlDataset* outputs = acl.Dataset({acl.Buffer(Floats(8))});
  Do(aclmdlExecute(model.id, acl.Dataset({acl.Buffer({0, 1, 1, 1})}), outputs));
  CHECK(aclGetTensorDescDim(aclmdlGetDatasetTensorDesc(outputs, 0), 1) == 3);
}

TEST_CASE("with no descriptions, a model with open dimensions runs at its greatest sizes") {
  Acl acl;
  const Loaded model(
      acl.Convert("g (float[N] x) => (float[M] y) { a, b = Split(x) y = Concat<axis = 0>(b, b, a) }",
                  {"--dim", "N=2~4"}));
  CHECK(aclmdlGetInputSizeByIndex(model.desc, 0) == 16);
  CHECK(aclmdlGetOutputSizeByIndex(model.desc, 0) >= 24);
  aclDataBuffer* y = acl.Buffer(Floats(6));
  Do(aclmdlExecute(model.id, acl.Dataset({acl.Buffer({1, 2, 3, 4})}), acl.Dataset({y})));
  CHECK(Download(y) == Floats{3, 4, 3, 4, 1, 2});
  Refused(aclmdlExecute(model.id, acl.Dataset({acl.Buffer({1, 2})}), acl.Dataset({y})),
          ACL_ERROR_MODEL_INPUT_NOT_MATCH, "takes 16 bytes");
}

std::vector<std::string> seen_faults;

void NoteFault(aclrtExceptionInfo* info) {
  char name[64];
  aclTensorDesc *inputs = nullptr, *outputs = nullptr;
  size_t input_count = 0, output_count = 0;
  const auto describe = [&](uint32_t task) {
    return aclmdlCreateAndGetOpDesc(aclrtGetDeviceIdFromExceptionInfo(info),
                                    aclrtGetStreamIdFromExceptionInfo(info), task, name, sizeof name, &inputs,
                                    &input_count, &outputs, &output_count);
  };
  Refused(describe(aclrtGetTaskIdFromExceptionInfo(nullptr)), ACL_ERROR_INVALID_PARAM, "none of the last");
  Do(describe(aclrtGetTaskIdFromExceptionInfo(info)));
  seen_faults.emplace_back(name);
  CHECK(aclrtGetErrorCodeFromExceptionInfo(info) == ACL_ERROR_RT_MODEL_EXECUTE);
  CHECK(aclrtGetThreadIdFromExceptionInfo(info) == getpid());
  for (const auto get : {aclrtGetDeviceIdFromExceptionInfo, aclrtGetStreamIdFromExceptionInfo,
                         aclrtGetThreadIdFromExceptionInfo, aclrtGetErrorCodeFromExceptionInfo})
    CHECK(get(nullptr) == UINT32_MAX);
  CHECK((input_count == 2 && output_count == 1));
  int tables = 0;
  for (size_t i = 0; i < input_count; ++i)
    tables += Download(aclGetTensorDescAddress(aclGetTensorDescByIndex(inputs, i)), 1) == Floats{5} ? 1 : 0;
  CHECK(tables == 1);
  aclDestroyTensorDesc(inputs);
  aclDestroyTensorDesc(outputs);
}

TEST_CASE("a task that fails calls the exception callback, and fails its stream and events") {
  Acl acl;
  const Loaded model(acl.Convert("g (float[2,2] x, int64[1] i) => (float[1,2] y) { y = Gather(x, i) }"));
  const int64_t index = 7;
  aclmdlDataset* inputs = acl.Dataset({acl.Buffer({5, 6, 7, 8}), acl.Buffer(acl.Upload(&index, 8), 8)});
  aclmdlDataset* outputs = acl.Dataset({acl.Buffer({0, 0})});
  Do(aclrtSetExceptionInfoCallback(NoteFault));
  Refused(aclmdlExecute(model.id, inputs, outputs), ACL_ERROR_RT_MODEL_EXECUTE, "index 7");
  aclrtEvent event = nullptr;
  Do(aclrtCreateEvent(&event));
  Do(aclmdlExecuteAsync(model.id, inputs, outputs, nullptr));
  Do(aclrtRecordEvent(event, nullptr));
  Refused(aclrtSynchronizeEvent(event), ACL_ERROR_RT_MODEL_EXECUTE, "index 7");
  Refused(aclrtSynchronizeDevice(), ACL_ERROR_RT_MODEL_EXECUTE, "index 7");
  REQUIRE(seen_faults.size() == 2);
  CheckHas(seen_faults[1], "Gather");
}

}  // namespace
}  // namespace omlite::test

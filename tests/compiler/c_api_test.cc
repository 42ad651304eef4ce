#include <array>
#include <string>
#include <thread>

#include "omlite/compiler/compiler.h"
#include "omlite/engine/omlite.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"

namespace omlite::test {
namespace {

struct CHandles {
  explicit CHandles(const std::string& text, const CompileOptions& options = {}) {
    const auto file = Must(Must(Compile(OnnxFile(text), options)).Bytes());
    REQUIRE(omlite_model_from_copy(file.data(), file.size(), &model) == OMLITE_OK);
    REQUIRE(omlite_session_create(model, nullptr, &session) == OMLITE_OK);
  }
  CHandles(const CHandles&) = delete;
  CHandles& operator=(const CHandles&) = delete;
  ~CHandles() {
    omlite_model_free(model);
    omlite_session_free(session);
  }

  omlite_model* model = nullptr;
  omlite_session* session = nullptr;
};

constexpr const char* kPositives =
    R"(<ir_version: 8, opset_import: ["": 17], metadata_props: ["rate": "16000", "none": ""]>
  g (float[n] x) => (float[n] y, int64[1, m] at) { y = Relu(x) at = NonZero(y) })";

bool LastErrorHas(std::string_view words) {
  return std::string_view(omlite_error_message()).find(words) != std::string_view::npos;
}

TEST_CASE("the C interface describes a model") {
  const CHandles c(kPositives, {.onnx = {.dims = {{"n", 2, 8}}}});
  size_t index = 9;
  omlite_tensor_info info{};
  CHECK(omlite_model_tensor_count(c.model, OMLITE_OUTPUT) == 2);
  REQUIRE(omlite_model_find_tensor(c.model, OMLITE_OUTPUT, "at", &index) == OMLITE_OK);
  REQUIRE(omlite_model_tensor(c.model, 0, OMLITE_OUTPUT, index, &info) == OMLITE_OK);
  CHECK(fmt::format("{} {} {} {}", info.name, omlite_type_name(info.type), ToString({info.shape, info.rank}),
                    info.sized_by_data) == "at i64 [1,8] 1");

  omlite_dimension_info dimension{};
  REQUIRE(omlite_model_dimension(c.model, 0, &dimension) == OMLITE_OK);
  CHECK(fmt::format("{}={}~{}", dimension.name, dimension.low, dimension.high) == "n=2~8");

  omlite_metadata_entry entry{};
  REQUIRE(omlite_model_metadata_count(c.model) == 2);
  REQUIRE(omlite_model_metadata(c.model, 1, &entry) == OMLITE_OK);
  CHECK(fmt::format("{}={}", entry.key, entry.value) == "rate=16000");
  CHECK(std::string(omlite_model_find_metadata(c.model, "none")).empty());
  CHECK(omlite_model_find_metadata(c.model, "absent") == nullptr);
}

TEST_CASE("a C session runs at a real size on bound buffers, after its model was freed") {
  CHandles c(kPositives, {.onnx = {.dims = {{"n", 2, 8}}}});
  omlite_model_free(std::exchange(c.model, nullptr));
  const std::array<float, 3> x = {-1, 2, 3};
  std::array<float, 3> y{};
  const int64_t length = 3;
  REQUIRE(omlite_session_set_input_shape(c.session, 0, &length, 1) == OMLITE_OK);
  REQUIRE(omlite_session_bind_input(c.session, 0, OMLITE_F32, x.data(), sizeof x) == OMLITE_OK);
  REQUIRE(omlite_session_bind_output(c.session, 0, OMLITE_ANY_TYPE, y.data(), sizeof y) == OMLITE_OK);
  REQUIRE(omlite_session_run_within(c.session, UINT64_MAX) == OMLITE_OK);
  CHECK(y == std::array<float, 3>{0, 2, 3});

  omlite_tensor_info info{};
  const void* at = nullptr;
  REQUIRE(omlite_session_tensor(c.session, OMLITE_OUTPUT, 1, &info) == OMLITE_OK);
  REQUIRE(omlite_session_output(c.session, 1, OMLITE_I64, &at, nullptr) == OMLITE_OK);
  CHECK(ToString({static_cast<const int64_t*>(at), info.bytes / sizeof(int64_t)}) == "[1,2]");

  void* place = nullptr;
  CHECK(omlite_session_input(c.session, 0, OMLITE_F32, &place, nullptr) == OMLITE_INVALID_ARGUMENT);
  CHECK(omlite_session_bind_input(c.session, 0, OMLITE_F32, nullptr, 0) == OMLITE_OK);
  CHECK(omlite_session_input(c.session, 0, OMLITE_F32, &place, nullptr) == OMLITE_OK);
}

TEST_CASE("each misuse of the C interface has a code, and a message for its own thread") {
  const CHandles c(kPositives, {.onnx = {.dims = {{"n", 2, 8}}}});
  const auto refused = [](omlite_code code, std::string_view words) {
    return code == OMLITE_INVALID_ARGUMENT && LastErrorHas(words);
  };
  const int64_t too_long = 9;
  void* data = nullptr;
  omlite_tensor_info info{};
  CHECK(refused(omlite_session_run(nullptr), "omlite_session_run was given NULL"));
  CHECK(refused(omlite_session_set_input_shape(c.session, 0, nullptr, 1), "NULL"));
  CHECK(refused(omlite_session_set_input_shape(c.session, 0, &too_long, 1), "--dim n=2~9"));
  CHECK(refused(omlite_session_input(c.session, 0, OMLITE_I32, &data, nullptr), "f32"));
  CHECK(refused(omlite_session_input(c.session, 0, 257, &data, nullptr), "no element type"));
  CHECK(refused(omlite_session_tensor(c.session, OMLITE_STATE, 0, &info), "state"));
  CHECK(refused(omlite_model_tensor(c.model, 1, OMLITE_INPUT, 0, &info), "no gear 1"));
  CHECK(refused(omlite_model_tensor(c.model, 0, 7, 0, &info), "7 is no role"));

  omlite_model* other = nullptr;
  omlite_code code = OMLITE_OK;
  std::thread([&] { code = omlite_model_from_copy("nothing", 7, &other); }).join();
  CHECK(code == OMLITE_DAMAGED_FILE);
  CHECK(other == nullptr);
  CHECK(LastErrorHas("7 is no role"));
}

TEST_CASE("a C session's state is carried and reset, and a cancel ends one run") {
  const CHandles c(R"(<ir_version: 8, opset_import: ["": 17]>
    g (float[1] sum) => (float[1] y, float[1] next) <float one = {1}> { next = Add(sum, one) y = Neg(next) })",
                   {.states = {{"next", "sum"}}});
  void* sum = nullptr;
  REQUIRE(omlite_session_state(c.session, 0, OMLITE_F32, &sum, nullptr) == OMLITE_OK);
  omlite_session_cancel(c.session);
  CHECK(omlite_session_run(c.session) == OMLITE_CANCELLED);
  CHECK(omlite_session_run_within(c.session, 0) == OMLITE_DEADLINE_EXCEEDED);
  *static_cast<float*>(sum) = 5;
  CHECK(omlite_session_run(c.session) == OMLITE_OK);
  CHECK(*static_cast<float*>(sum) == 6);
  omlite_session_reset_state(c.session);
  CHECK(*static_cast<float*>(sum) == 0);
}

TEST_CASE("a C session's state grows, is cut back, and is saved and restored") {
  const CHandles c(R"(<ir_version: 8, opset_import: ["": 17]>
    g (float[1,n] past) => (float[1,1] y, float[1,m] present) <float[1,1] one = {1}> {
      present = Concat<axis = 1>(past, one) y = ReduceSum(present) })",
                   {.states = {{"present", "past"}}});
  CHECK(omlite_session_state_capacity(c.session) == 1024);
  for (int run = 0; run < 3; ++run) REQUIRE(omlite_session_run(c.session) == OMLITE_OK);
  std::vector<char> saved(omlite_session_saved_state_bytes(c.session));
  CHECK(omlite_session_save_state(c.session, saved.data(), saved.size()) == OMLITE_OK);
  CHECK(omlite_session_truncate_state(c.session, 1) == OMLITE_OK);
  CHECK(omlite_session_truncate_state(c.session, 2) == OMLITE_INVALID_ARGUMENT);
  CHECK(omlite_session_restore_state(c.session, nullptr, saved.size()) == OMLITE_INVALID_ARGUMENT);
  CHECK(omlite_session_state_length(c.session) == 1);
  CHECK(omlite_session_restore_state(c.session, saved.data(), saved.size()) == OMLITE_OK);
  REQUIRE(omlite_session_run(c.session) == OMLITE_OK);
  const void* sum = nullptr;
  REQUIRE(omlite_session_output(c.session, 0, OMLITE_F32, &sum, nullptr) == OMLITE_OK);
  CHECK(*static_cast<const float*>(sum) == 4);
}

}  // namespace
}  // namespace omlite::test

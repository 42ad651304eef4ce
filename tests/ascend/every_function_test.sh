#!/usr/bin/env bash
# Runs the tests of Ascend's libraries, and fails unless they call every exported function and see each fail.
# Usage: every_function_test.sh ASCEND_TEST LIBRARY...
set -euo pipefail
program=$1
shift
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# At this level each failed call prints its name.
ASCEND_GLOBAL_LOG_LEVEL=3 "$program" 2>"$log" || { grep -v '^\[omlite\] ' "$log" >&2; exit 1; }

# These have no way to fail, but for aclrtProcessReport, whose failures are routine and not printed.
silent=(aclAppLog aclCreateDataBuffer aclDataTypeSize aclFloat16ToFloat aclFloatToFloat16 aclGetRecentErrMsg
  aclmdlCreateConfigHandle aclmdlCreateDataset aclmdlCreateDesc aclopCreateAttr aclopSetCompileFlag aclrtGetSocName
  acldvppCreateBorderConfig acldvppCreateChannelDesc acldvppCreateJpegeConfig acldvppCreatePicDesc acldvppCreateResizeConfig
  acldvppCreateRoiConfig aclmdlCreateExecConfigHandle aclrtProcessReport aclrtSetExceptionInfoCallback)
names() { grep -oP "$1\K(acl|Hccl)\w+" | sort -u; }
exported=$(nm -D --defined-only "$@" | names ' T ')
uncalled=$(comm -23 <(echo "$exported") <(nm -D --undefined-only "$program" | names ' U '))
unfailed=$(comm -23 <(echo "$exported") <(printf '[omlite] %s\n' "${silent[@]}" | cat - "$log" | names '^\[omlite\] '))
[[ -z $uncalled ]] || printf 'No test calls:\n%s\n' "$uncalled" >&2
[[ -z $unfailed ]] || printf 'No test misuses:\n%s\n' "$unfailed" >&2
[[ -z $uncalled$unfailed ]]

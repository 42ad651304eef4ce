# shellcheck shell=bash
# Source this to build and run Ascend applications against the omlite in this folder.
ASCEND_HOME_PATH=$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")" && pwd)
export ASCEND_HOME_PATH ASCEND_TOOLKIT_HOME=$ASCEND_HOME_PATH DDK_PATH=$ASCEND_HOME_PATH
export NPU_HOST_LIB=$ASCEND_HOME_PATH/runtime/lib64/stub
export LD_LIBRARY_PATH=$ASCEND_HOME_PATH/runtime/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export PYTHONPATH=$ASCEND_HOME_PATH/python/site-packages${PYTHONPATH:+:$PYTHONPATH}
export PATH=$ASCEND_HOME_PATH/atc/bin:$PATH

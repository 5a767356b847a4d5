#!/bin/sh
# Open MPI's mpirun for tests and benchmarks. Every process is a node of its own, with TCP on
# loopback between them. Any of these settings gives way to a --mca among the arguments.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_MCA_plm=isolated
export OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
# Jobs that start together would race to make and remove a folder that they share.
export OMPI_MCA_orte_top_session_dir="${TMPDIR:-/tmp}/lockstep-mpirun.$$"
# Open MPI leaks, in libraries that it has unloaded by the time that a suppression could name them.
export LSAN_OPTIONS=detect_leaks=0
exec "@MPIEXEC_EXECUTABLE@" "$@"

# For a record of failure_sweep.bash: the run's name, and whole, flagged, timed or wrong. A run is
# only timed if there was no memory for the counting engine, and then it says that it has no FLOPs.
(input_filename | split("/")[-2]) as $run
| (if $run | startswith("under_failures_regions.") then 1 + 200 * (10 + 10000) + 2 else 111111 end) as $all
| ([.points[].total_flops] | add) as $flops
| (.metadata.warnings - ["the command failed with status 3"]) as $warnings
| (.metadata.complete == false or any(.points[].quality[]; . == "incomplete" or . == "partial")) as $is_marked
| (if $flops > $all then "wrong"
   elif $is_marked and $warnings != [] then "flagged"
   elif $flops == $all then "whole"
   elif .metadata.backend == "clock" and all(.points[]; .quality | index("flops-missing")) then "timed"
   else "wrong" end) as $verdict
| "\($run) \($verdict) \($flops) of \($all) FLOPs, \(.metadata | {backend, complete, warnings})"

// The standard's names of parameters, which Fortran programs may write as keywords, where the bindings have other ones.
import { type Prototype, parseParameter } from "./prototype.ts";

/** The calls, without MPI_, and the renamings in them. The first that fits a parameter counts. */
const RENAMINGS: readonly (readonly [calls: RegExp, pairs: string])[] = [
  [/^(Wait|Test)some$/, "count:incount"],
  [/^I?bcast$/i, "buf:buffer"],
  [/^Buffer_detach$/, "buffer:buffer_addr"],
  [/^I?(gather|scatter|allgather|neighbor_allgather)v$/i, "rdispls:displs sdispls:displs"],
  [/^I?reduce_scatter_block$/i, "count:recvcount"],
  [/^Pack/, "count:incount"],
  [/^Pack(_external)?$/, "size:outsize"],
  [/^Unpack/, "count:outcount size:insize"],
  [/^Type_get_true_extent/, "lb:true_lb extent:true_extent"],
  [/^Type_get_envelope$/, "integers:num_integers addresses:num_addresses types:num_datatypes"],
  [/^Type_get_contents$/, "max_types:max_datatypes types:array_of_datatypes"],
  [/^Type_get_contents$/, "integers:array_of_integers addresses:array_of_addresses"],
  [/^Type_[lu]b$/, "lb:displacement ub:displacement"],
  [/^Type_get_name$/, "length:resultlen"],
  [/^Type_/, "length:blocklength lengths:array_of_blocklengths displacements:array_of_displacements"],
  [/^Type_/, "sizes:array_of_sizes subsizes:array_of_subsizes starts:array_of_starts types:array_of_types"],
  [/^Type_/, "gsizes:array_of_gsizes distribs:array_of_distribs dargs:array_of_dargs psizes:array_of_psizes"],
  [/^Aint_/, "displacement:disp first:addr1 second:addr2"],
  [/^Group_translate_ranks$/, "from:group1 ranks:ranks1 to:group2 translated:ranks2"],
  [/^Group_/, "first:group1 second:group2"],
  [/^Comm_compare$/, "first:comm1 second:comm2"],
  [/_get_info$/, "info:info_used"],
  [/^Intercomm_create$/, "comm:local_comm leader:local_leader peer:peer_comm newcomm:newintercomm"],
  [/^Intercomm_merge$/, "comm:intercomm newcomm:newintracomm"],
  [/^Topo_test$/, "topology:status"],
  [/^Cart_create$/, "comm:comm_old newcomm:comm_cart"],
  [/^Graph_create$/, "comm:comm_old newcomm:comm_graph"],
  [/^Dist_graph_create/, "comm:comm_old newcomm:comm_dist_graph"],
  [/^(Cart|Graph)_map$/, "rank:newrank"],
  [/^Cart_/, "keep:remain_dims steps:disp source:rank_source dest:rank_dest"],
  [/^Graph_neighbors_count$/, "count:nneighbors"],
  [/^Win_allocate/, "base:baseptr"],
  [/^R?(put|get|accumulate|get_accumulate)$/i, "count:origin_count type:origin_datatype"],
  [/^(R?(put|get|accumulate|get_accumulate)|Fetch_and_op|Compare_and_swap)$/i, "disp:target_disp result:result_addr"],
  [/^File_(open|delete)$/, "name:filename"],
  [/^File_/, "buffer:buf"],
  [/^File_call_errhandler$/, "object:fh"],
  [/^File_.*_errhandler$/, "object:file function:file_errhandler_fn"],
  [/^File_/, "file:fh"],
  [/^(Comm|Type|Win)_/, "keyval:$_keyval copy_fn:$_copy_attr_fn delete_fn:$_delete_attr_fn"],
  [/^(Comm|Type|Win)_/, "name:$_name function:$_errhandler_fn"],
  [/^(Comm|Attr|Errhandler)_/, "object:comm"],
  [/^Type_/, "object:datatype"],
  [/^Win_/, "object:win"],
  [/_attr$|^Attr_/, "value:attribute_val"],
  [/^Register_datarep$/, "read:read_conversion_fn write:write_conversion_fn extent:dtype_file_extent_fn"],
  [/^Comm_spawn_multiple$/, "commands:array_of_commands argv:array_of_argv maxprocs:array_of_maxprocs"],
  [/./, "infos:array_of_info errcodes:array_of_errcodes port:port_name service:service_name"],
  [/^Info_get_string$/, "length:buflen"],
  [/^Info_/, "length:valuelen count:nkeys"],
  [/./, "type:datatype hints:info state:extra_state handler:errhandler code:errorcode exit_code:errorcode"],
  [/./, "requests:array_of_requests statuses:array_of_statuses ordinal:index ordinals:array_of_indices"],
  [/./, "length:resultlen assertion:assert origin:origin_addr compare:compare_addr target:target_rank"],
  [/./, "target_type:target_datatype result_type:result_datatype"],
];

const TABLES = RENAMINGS.map(
  ([calls, pairs]) => [calls, new Map(pairs.split(" ").map((pair) => pair.split(":") as [string, string]))] as const,
);

/** A `$` in a name stands for the kind of object that the call is named after. */
export function keywordsOf({ name, parameters }: Prototype): string[] {
  const call = name.slice("MPI_".length);
  const tables = TABLES.filter(([calls]) => calls.test(call)).map(([, table]) => table);
  return parameters.map((text) => {
    const own = parseParameter(text).name;
    const keyword = tables.find((table) => table.has(own))?.get(own) ?? own;
    return keyword.replace("$", call.split("_")[0].toLowerCase());
  });
}

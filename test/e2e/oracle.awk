# Prices the oracle's instructions: awk -f oracle.awk oracle.counts DISASSEMBLY, where the second is
# objdump's in Intel syntax. Prints FLOPs, bytes loaded and bytes stored.
BEGIN {
    split("BYTE 1 WORD 2 DWORD 4 QWORD 8 TBYTE 10 XMMWORD 16 YMMWORD 32 ZMMWORD 64", words)
    for (i = 1; i in words; i += 2)
        size_of[words[i]] = words[i + 1]
}

FNR == NR {
    runs[$1] = $2
    next
}

function vector_bytes(text) {
    return text ~ /zmm|ZMM/ ? 64 : text ~ /ymm|YMM/ ? 32 : 16
}

function flops_of(name, operands,    lanes) {
    if (name ~ /^fi?(add|sub|subr|mul|div|divr)p?$/ || name == "fsqrt")
        return 1
    lanes = name ~ /s[sd]$/ ? 1 : vector_bytes(operands) / (name ~ /d$/ ? 8 : 4)
    if (name ~ /^v?(h?add|h?sub|addsub|mul|div|sqrt|min|max|(rcp|rsqrt)(14)?)[ps][sd]$/)
        return lanes
    return name ~ /^vfn?m(add|sub)[a-z]*[0-9]*[ps][sd]$/ ? 2 * lanes : 0
}

function operand_bytes(name, operand, operands,    parts, index_size) {
    if (operand !~ / (PTR|BCST) /)
        return 0
    split(operand, parts, " ")
    if (name !~ /gather|scatter/)
        return size_of[parts[1]]
    index_size = name ~ /(gather|scatter)q/ ? 8 : 4
    return size_of[parts[1]] * vector_bytes(operands) / \
        (index_size > size_of[parts[1]] ? index_size : size_of[parts[1]])
}

$1 in runs {
    times = runs[$1]
    sub(/^[^\t]*\t/, "")
    sub(/ *#.*/, "")
    while ($1 ~ /^(rep[a-z]*|lock|bnd|notrack|data16|cs|ds|addr32|rex\.?[WRXB]*|\{[a-z0-9]*\})$/)
        sub(/^[^ ]+ +/, "")
    name = $1
    operands = substr($0, length(name) + 1)
    if (name ~ /^(nop|prefetch|lea$)/)
        next
    flops += times * flops_of(name, operands)
    loaded += times * 8 * (name ~ /^(pop|ret|leave)$/)
    stored += times * 8 * (name ~ /^(push|call)$/)

    only_reads = name ~ /^(cmps?|test|bt|push|call|jmp|i?mul|i?div|v?ldmxcsr)$/ ||
        name ~ /^fi?(ld|add|sub|mul|div|com)/
    only_writes = name ~ /^(v?mov|v?maskmov|vpmov|kmov|set|stos|pop|v?p?extr|vp?scatter|v?stmxcsr)/ ||
        name ~ /^f[in]?st/
    count = split(operands, operand, ",")
    for (i = 1; i <= count; i++) {
        bytes = times * operand_bytes(name, operand[i], operands)
        loaded += bytes * (i > 1 || !only_writes)
        stored += bytes * (i == 1 && !only_reads)
    }
}

END {
    printf "%d %d %d\n", flops, loaded, stored
}

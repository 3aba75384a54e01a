# Prices an instruction trace of kernel_driver by the architectures' manuals, and prints the
# operations and bytes of one pass of each kernel. Input: `objdump -d --no-show-raw-insn`, then the
# log of `qemu -singlestep -d exec,nochain`. Variables: family, and vector (its length in bytes).
BEGIN {
    split("b 1 h 2 s 4 d 8 q 16 w 4 x 8", pairs)
    for (i = 1; i in pairs; i += 2)
        size[pairs[i]] = pairs[i + 1]
    split("b 1 w 2 d 4 q 8", pairs)
    for (i = 1; i in pairs; i += 2)
        x86_size[pairs[i]] = pairs[i + 1]
}

function price_arm(name, operands,    kind, lanes) {
    kind = substr(operands, 1, 1)
    if (name == "rdvl")
        scalable = 1
    if (name ~ /^(ldr|str)$/)
        bytes[call] += kind == "z" ? vector : size[kind]
    if (name !~ /^(f?(add|mul|madd|mla)|[fs]div|bfdot)$/)
        return
    if (kind ~ /[vz]/) {
        match(operands, /[bhsd],/)
        lanes = (kind == "v" ? 16 : vector) / size[substr(operands, RSTART, 1)]
    } else {
        # Other integer instructions move cursors.
        lanes = name ~ /^f/ || (operands ~ /, [wx]9(,|$)/ && !scalable)
    }
    operations[call] += lanes * (name == "bfdot" ? 4 : name ~ /madd|mla/ ? 2 : 1)
}

function price_riscv(name, operands,    fields) {
    if (name == "vsetvli") {
        split(operands, fields, ",")
        operand_bytes = vector * substr(fields[4], 2)
        element_bytes = substr(fields[3], 2) / 8
    }
    if (name ~ /^v[ls]e[0-9]+\.v$/)
        bytes[call] += operand_bytes
    if (name ~ /^f?[ls][wd]$/)
        bytes[call] += name ~ /w$/ ? 4 : 8
    if (name ~ /^vf?(add|mul|div|macc)\.vv$/)
        operations[call] += operand_bytes / element_bytes * (name ~ /macc/ ? 2 : 1)
    if (name ~ /^f(add|mul|div|madd)\./ || (name ~ /^(add|mul|div)w?$/ && operands ~ /,s2$/))
        operations[call] += name ~ /madd/ ? 2 : 1
}

# Integer arithmetic alone: the counting engine prices the rest.
function price_x86(name, operands) {
    if (name ~ /^v?p(add|mull)[bwdq]$/)
        operations[call] += (operands ~ /ymm/ ? 32 : 16) / x86_size[substr(name, length(name))]
    if (name ~ /^(add|imul|idiv)$/ && operands ~ /^%r9/)
        operations[call]++
}

NR == FNR {
    if ($2 ~ /^<[^.].*>:$/)
        in_kernel = $2 ~ /^<kernel_/
    if ($2 == "<next_call>:") {
        marker = $1
        sub(/^0+/, "", marker)
    }
    if (in_kernel && sub(/:$/, "", $1)) {
        address = $1
        names[address] = $2
        $1 = $2 = ""
        sub(/^ +/, "")
        operand_texts[address] = $0
    }
    next
}

{
    split($0, parts, "/")
    address = parts[2]
    sub(/^0+/, "", address)
    if (address == marker) {
        call++
        scalable = 0
    }
    if (!(address in names))
        next
    if (family == "aarch64")
        price_arm(names[address], operand_texts[address])
    else if (family == "riscv64")
        price_riscv(names[address], operand_texts[address])
    else
        price_x86(names[address], operand_texts[address])
}

END {
    for (i = 1; i < call; i += 2)
        print operations[i + 1] - operations[i], bytes[i + 1] - bytes[i]
}

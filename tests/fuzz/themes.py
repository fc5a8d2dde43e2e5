"""What object programs do with each sort of value, as templates, one to a line.

$I is an integer, $N a number, $C a condition, $V any value, $i a small index, $K a key and
$F a callback. `a;b` is a choice, and ~ starts a new line.
A statement that starts with +name makes that container longer.
A loop binds the integer $j, the number $e, both or neither.
"""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Theme:
    # By parameter: how the caller makes it. Odd calls choose again from the same template.
    parameters: dict[str, str]
    integers: str = ""
    numbers: str = ""
    conditions: str = ""
    values: str = ""
    statements: str = ""
    loops: str = ""


_BODY = "`Body;Body;Body;Body;Heavy;Heavy;Twin;Lazy;Watched;Described`"
_RECORD = "`Slotted;Data;Compact`"
_FIXED = "`Frozen;Pair;Typed`"
_NUMBERS = "`[1.5, -2.0, 4.0, 0.5, 9.0, 3.0];[3, 1, 4, 1, 5, 9];[2, 0.5, True, -1, 7.5, 2**62]`"

INSTANCES = Theme(
    {
        "o": f"{_BODY}(`1.5;2`)",
        "u": "`o;Body(0.5, 3);Heavy(2.5, 2);Body(-1.0)`",
        "os": f"[o, Body(2.0), {_BODY}(3.5), `u;Body(4.0)`]",
    },
    integers="""
        `o;u;os[$i]`.n
        len(`o;u`.__dict__)
    """,
    numbers="""
        `o;u;os[$i]`.x
        `o;u;os[$i]`.`x;twice;scale;energy();energy($N);energy(bias=$N);clip($N)`
        `Body;Heavy;type(o)`.`scale;clip($N);make($N).x`
        `o;u`.step($N).x
        Body.energy(`o;u`)
        getattr(o, '`x;extra;mass`', 3)
        (o.link or u).x
        `Body;Heavy`($N, $I).`x;energy()`
        `sum;max`(b.`x;energy()` for b in os)
    """,
    conditions="""
        `o;o.link;os[$i];r` `is;is not;==` `u;None;o`
        isinstance(`o;u;r;os[$i]`, `Heavy;Body;(Twin, Lazy)`)
        type(`o;os[$i]`) is Body
        hasattr(o, 'extra')
        `o;u` in os
    """,
    values="`o;u;o.link;os[$i];Body($N)`",
    statements=f"""
        `o;u;os[$i]`.`x;x;twice` `=;+=;-=` $N
        `o;u;os[$i]`.`x;x;extra;scale` = $N
        `o;u`.n `=;+=;^=` $I
        `o;u;os[$i]`.step($N)
        `o;u;os[$i]` = {_BODY}($N, n=$I)
        `o;u;os[$i]` = `u;o.step($N);os[$i];o.link or o;o.make($N)`
        `o;u`.link = `o;u;None;Body($N)`
        o, u = u, o
        o.x, u.x = u.x, $N
        method = o.energy ~ o = u ~ y = method($N)
        `Body;Heavy`.`scale = $N;energy = lighter;twice = 1.5;x = Logged();n = 5`
        `o;u`.__class__ = `Twin;Body;Lazy;Described`
        `o.__dict__;vars(u)`['`x;scale`'] = $N
        `o.energy = halve;o.__dict__ = dict(vars(u));setattr(u, 'x', $N);vars(o).pop('extra', 0)`
        del o.x ~ o.x = $N
        os.`sort(key=lambda b: b.n);reverse()`
    """,
    loops="`o;u` in `os;os;reversed(os);(o, u)`",
)

RECORDS = Theme(
    {
        "a": f"{_RECORD}(`1.5;2`, 3)",
        "b": f"{_FIXED}(0.5, 2)",
        "c": "Colour.`RED;BLUE`",
    },
    integers="""
        `a;b`.n
        `c.value;len(c.name);Colour.GREEN.value;(Level.HIGH + $I);int(Level($I % 2))`
    """,
    numbers=f"""
        `a;b`.x
        {_RECORD}($N, $I).`x;n`
        {_FIXED}(x=$N, n=$I).`x;n`
        Pair($N, $I)`[0];[-1];._replace(n=1).x`
    """,
    conditions="""
        c `is;==;!=;is not` Colour.`RED;GREEN;BLUE`
        c in (Colour.RED, Colour.BLUE)
        `a;b` `==;!=` `Data;Frozen;Pair`(`a;b`.x, $I)
        Frozen($N) `<;>=` Frozen(b.x, $I)
        isinstance(b, tuple)
    """,
    values="`a;b;c;Data($N);Typed($N)`",
    statements=f"""
        a.x `=;+=;-=` $N
        a.n `=;+=` $I
        a = {_RECORD}($N, $I)
        b = {_FIXED}($N, $I)
        b = type(b)(b.x + $N, b.n)
        c = `Colour($I % 3);Colour.GREEN;Colour['BLUE']`
        x, p = `Pair;Typed`($N, $I)
        try: ~     `b.x;a.other` = $N ~ except AttributeError as error: ~     log.append(str(error))
        match `a;b;c`: ~     case Data(x, p) | Pair(x, p): q += 1 ~     case Colour.RED: y += 1
        `Data.n = 9;a = dataclasses.replace(Data(a.x), n=$I)`
    """,
    loops="c in Colour",
)

OPERATORS = Theme(
    {"v": "Vec(`1.0;1`, 2.5)", "w": "`v;Vec(0.5, -1.0);Vec(3.0, 1);SubVec(1.5, 2.0)`"},
    integers="len(v)",
    numbers="""
        `v;w;(v + w);(-v);(v * 0.5);(2 * w);(v + Shift())``.x;.y;[0];[$I % 2]`
        abs(`v;v + w`)
    """,
    conditions="""
        v `==;!=;<;>;is` w
        `v;not w;v == 1;$N in v;$N not in w`
    """,
    values="`v;w;v + w`",
    statements="""
        `v;w` = `v + w;w + v * 0.5;-v;0.5 * w;v + Shift();Vec($N, $N);SubVec($N, 1);w;min(v, w)`
        `v;w` `+=;-=` `v;w;Vec($N, 1)`
        v *= `0.5;-1`
        `v.x;w.y;v[$i]` `=;+=` $N
        x, y = v
        try: ~     v = v + $N ~ except TypeError as error: ~     log.append(type(error).__name__)
        Vec.`__add__ = Vec.__isub__;__iadd__ = Vec.__isub__;__abs__ = lighter`
    """,
    loops="$e in v",
)

FINALISERS = Theme(
    {"m": "Mortal(0)", "ms": "[Mortal(1), Mortal(2), `m;Mortal(3)`]", "md": "{}", "refs": "[]"},
    integers="len(`log;log;ms;md`)",
    numbers="`m;ms[$i];Mortal($N)`.x",
    conditions="`m is ms[$i];(refs and refs[0]() is None)`",
    values="`m;Mortal($I);watch(Body($N), refs);(Mortal($I), 1);[Mortal($I)]`",
    statements="""
        `m;ms[$i];md[$K];m.other` = `Mortal($I);Mortal($I);m;ms[$i];watch(Data($N), refs)`
        `m;ms[$i];md[$K]` = Mortal($I, $F)
        `Mortal($I);md.pop($K, None);md.clear();log.append($I);r = None`
        ms.append(Mortal($I)) ~ `ms.pop(0);del ms[0];ms.pop();m = ms.pop(1)`
        ms = [Mortal($I), m, Mortal($I)]
        m, ms[0] = ms[0], m
    """,
    loops="m in `ms;(Mortal(5), Mortal(6));[Mortal(k) for k in range(3)]`",
)

LISTS = Theme(
    {
        "xs": f"`list;list;list;list;list;LoudList`({_NUMBERS})",
        "ys": "`xs;[0.0] * 6;[5, 2, 8, 1, 0, 3]`",
        "rows": "`[[1.0, 2.0, 3.0], ys, [4.0, 5.0, 6.0]];[[0, 1, 2]] * 3`",
        "t": f"tuple({_NUMBERS})",
    },
    integers="""
        len(`xs;ys;t;rows[$i];xs[$i:]`)
        `xs;t`.count($I)
        bisect.`bisect;bisect_left`(`xs;t`, $N)
    """,
    numbers="""
        `xs;ys;t;rows[$i]`[$i]
        `xs;ys`[`$I % 5;-1`]
        `sum;min;max`(`xs;ys;t;xs[1:];rows[$i]`)
        `sorted(xs);[$N, $N, $N];(xs + ys);ys[::-1]`[$i]
        heapq.`heappushpop;heapreplace`(xs, $N)
    """,
    conditions="""
        $N `in;not in` `xs;t`
        xs `is;==;<;!=` `ys;rows[$i]`
        `xs;not ys;(p, x) < (q, y);t == tuple(xs)`
    """,
    values="`xs;ys;t;rows[$i];[$N];xs[:2];(xs, $N)`",
    statements="""
        `xs;ys;rows[$i]`[$i] `=;=;+=;-=` $N
        xs[$i], `xs;ys`[$i] = ys[$i], xs[$i]
        +xs xs.`append($N);append($N);insert($i, $N);extend(ys[:2]);extend(($N, 1))`
        +xs `xs += [$N];heapq.heappush(xs, $N);bisect.insort(xs, $N);xs = xs + [$N]`
        if len(xs) > 5: ~     `x = xs.pop();y = xs.pop($i);del xs[$i];x = heapq.heappop(xs)`
        `xs.reverse();xs.sort();heapq.heapify(xs);xs[1:3] = ys[:2];xs.sort(key=abs, reverse=True)`
        `xs;ys;rows[$i]` = `ys;xs[:];list(t);xs.copy();[$N] * 6;sorted(ys)`
        xs.append(xs[0]) ~ xs.remove(xs[$i])
        t = `tuple(xs);t[1:] + ($N,)`
        x, `*_;_, *r`, y = `xs;t`
        ys.clear() ~ ys += t
    """,
    loops="""
        $e in `xs;xs;ys;t;reversed(xs);xs[1:];rows[$i]`
        $j, $e in enumerate(`xs;t`)
        $e, y in zip(xs, `ys;t`)
        $j in range(len(xs))
    """,
)

QUEUES = Theme(
    {
        "dq": f"collections.deque({_NUMBERS}`;;, 6`)",
        "heap": "[(0.5, 1), (1.5, 0), (1.5, 2), (4.0, 3)]",
    },
    integers="`len(dq);len(heap);heap[0][1]`",
    numbers="`dq[$i];dq[0];sum(dq);max(dq);heap[0][0]`",
    conditions="`dq;heap;$N in dq`",
    values="`dq;heap[0]`",
    statements="""
        dq.`append;appendleft`($N)
        if len(dq) > 3: ~     x = dq.`pop;popleft`()
        `dq.rotate($i);dq[$i] = $N;dq[$i] += $N;dq.extend(($N, 2))`
        +heap heapq.heappush(heap, ($N, $I))
        if len(heap) > 1: ~     x, p = heapq.heappop(heap)
    """,
    loops="""
        $e in `dq;list(dq);reversed(dq)`
        $e, $j in heap
    """,
)

BUFFERS = Theme(
    {
        "bs": "b'ac\\xffgt\\x00'",
        "ba": "bytearray(b'\\x01\\x80xyz\\x07')",
        "ar": "array.array('`d;d;f;q;i;h`', [3, 1, 4, 1, 5, 9])",
    },
    integers="`bs[$i];ba[$i];len(ba);len(ar);sum(bs);ba.count(1);bs[1:][$i]`",
    numbers="`ar[$i];sum(ar);max(ar)`",
    conditions="`$I % 256 in bs;ba == bs;bs[:2] == b'ac';ba`",
    values="`ba;ar;bytes(ba)`",
    statements="""
        ba[$i] `= $I & 255;^= $I & 127;= $I % 260;+= 1`
        ar[$i] `= $I;+= $I;= $N`
        +ba `ba.append($I & 255);ba += bs[:2];ba.extend(bs)`
        +ar ar.append($I % 1000)
        if len(ba) > 4 < len(ar): ~     x = `ba;ar`.pop()
        `bs = bytes(ba);ba = bytearray(6);ba.reverse();ar = ar[::-1];r = memoryview(ar)[0]`
    """,
    loops="""
        $j in `bs;ba;reversed(ba)`
        $e in ar
        $j, $e in zip(ba, ar)
    """,
)

MAPPINGS = Theme(
    {
        "d": "`dict;dict;dict;dict;LoudDict;collections.OrderedDict`({0: 1.5, 1: 2, 'a': 0.5})",
        "dd": "collections.`defaultdict(int);defaultdict(float);Counter();Counter('aab')`",
        "groups": "collections.defaultdict(list)",
        "seen": "`{0, 2};{1, 'a', (0, 1)};set()`",
    },
    integers="len(`d;dd;seen;groups[$K];seen & {0, 1};seen | set(d)`)",
    numbers="""
        d.`get;get;setdefault;pop`($K, $N)
        dd`[$K];[$K];.get($K, 0)`
        `(d[1] if 1 in d else 0);sum(d.values());max(dd.values(), default=0);{0: $N, 1: y}[$I & 1]`
    """,
    conditions="""
        $K `in;not in` `d;dd;seen;groups;d.keys()`
        `d;seen;not dd;d == dd;d.get($K) is None`
    """,
    values="`d;seen;groups[$K];{$K: $N};{$K, 1};d.get($K)`",
    statements="""
        `d;dd`[$K] = $N
        dd[$K] `+=;-=` `1;$N`
        key = $K ~ d[key] = d.get(key, 0) + $N
        key = $K ~ if key in d: ~     `del d[key];d[key] += $N;x = d[key]`
        try: ~     x = d[$K] ~ except KeyError as error: ~     log.append(error.args)
        groups[$K].append($V)
        seen.`add;add;discard`($K)
        if seen: ~     r = seen.pop()
        `d.update(dd);d = dict(d);d.clear();dd.clear();seen = set(d);seen |= {$K};d = dd`
        d = {k: v + $N for k, v in d.items()}
    """,
    loops="""
        r in `d;dd;seen;list(d);d.keys();list(seen)`
        r, $e in `d.items();dd.items();list(d.items())`
        $e in `d;dd`.values()
    """,
)

TEXT = Theme(
    {"s": "'`GATTACA;to be or;na\\xefve \\u03b1\\u03b2;a\\U0001f600cdef`'", "ch": "'A'"},
    integers="`len(s);ord(s[$i]);ord(ch);s.count(ch);s.find(ch);len(s.split());int(str($I))`",
    conditions="""
        `s[$i];ch;s[1:3]` `==;!=;<;>=;in;not in` `ch;'A';'AT';s;s[$i]`
        ch.`isalpha;isdigit;isupper;isspace`()
        s.`startswith;endswith`(ch)
    """,
    values="`s;ch;s[$i:];f'{p}:{x:.2f}{ch!r}';str($N);'%d' % $I`",
    statements="""
        ch = `s[$i];chr(65 + $I % 900);ch.lower()[0];'T'`
        s = `s[1:] + ch;s[::-1];s.upper();''.join(sorted(s));s.replace(ch, 'x')`
        +s s += ch
    """,
    loops="""
        ch in `s;reversed(s)`
        $j, ch in enumerate(s)
    """,
)

_SOURCE = "`zs;zs;range(n);count_up(4);guarded(zs);chained(zs);reversed(zs)`"
COMPREHENSIONS = Theme(
    {"zs": _NUMBERS, "it": "`iter(zs);count_up(9, 2);guarded(zs)`"},
    integers=f"""
        len(`[z for z in zs if z > $N];{{z // 2 for z in zs}};{{z: $N for z in zs}}`)
        sum(1 for z in {_SOURCE} if `z > $N;$C`)
    """,
    numbers=f"""
        `sum;sum;min;max`(`z + $N;z * 0.5;$F(z);(z if $C else 1)` for z in {_SOURCE})
        `min;max`((z for z in {_SOURCE} if z > $N), default=$N)
        sum(`z - x for z in zs for x in range(2);[x + z for x, z in enumerate(zs)]`)
        sum((z + k for z, k in zip(zs, count_up(3))), $N)
        next(`it;(z for z in zs if z > $N)`, 0)
    """,
    conditions=f"`any;all`(`z > $N;z;$F(z) < 3` for z in {_SOURCE})",
    values="`[$V for _ in range(2)];[[z] * 2 for z in zs];list(it);tuple(z for z in zs)`",
    statements="""
        zs = [`z + $N;$F(z);$N;-z` for z in zs]
        zs[$i] = $N
        +zs zs.append($N)
        it = `iter(zs);count_up(3);guarded(zs);(z + q for z in zs)`
        r = [(y := z + 1) for z in zs]
        r = [g() for g in [lambda: z for z in zs]]
    """,
    loops=f"""
        $e in {_SOURCE}
        $e in `it;(z + $N for z in zs);[z for z in zs if $C]`
        $j, $e in enumerate(guarded(zs))
    """,
)

DRAWS = Theme(
    {
        "rng": "np.random.Generator(np.random.`PCG64;PCG64;SFC64;Philox`(5))",
        "py": "`random.Random(3);random.seed(3) or random`",
        "old": "np.random.seed(4) or np.random",
    },
    integers="""
        `py.randrange(7);py.randint(-2, $I % 9);py.getrandbits(1 + $I % 70);py.choice((1, 5, 6))`
        int(`rng.integers(9);rng.integers(-1, 2**40);rng.poisson(2.5);rng.binomial(9, 0.3)`)
        int(`old.randint(5);old.poisson(12);rng.choice(4);rng.geometric(0.4)`)
    """,
    numbers="""
        `rng;py;old`.`random();uniform(-1, 2 + abs($N))`
        `rng;old`.`normal($N, 2);standard_normal();exponential(2.0);gamma(0.5);random(3)[$i]`
        py.`gauss($N, 1);expovariate(2.0);normalvariate(0, 1)`
        old.`rand;randn`()
    """,
    conditions="`rng;py;old`.random() < 0.5",
    statements="""
        `py;old`.seed($I % 9)
        r = [1, 2, 3, 4] ~ `py;rng;old`.shuffle(r)
    """,
)

_MASK = "`(2**64 - 1);(2**128 - 1);(2**127 - 1);(2**96 - 1);0xFFFFFFFF`"
_MODULUS = "`(2**61 - 1);(2**64 - 59);(2**63 + 9);2**64;2**128;(2**89 - 1);-(2**62);1000003`"
WIDE_INTEGERS = Theme(
    {"h": "`14695981039346656037;2**127 + 12345;7;-(2**63)`", "g": "`2**64 - 1;2**100 + 1;3`"},
    integers="""
        (`h;g;h >> 64;h >> 122;h ^ g;h >> ($I & 127)` `& 0xFFFF;% 1009`)
        `h;g;(h - g);p`.`bit_length;bit_count`()
        (`math.gcd(h, g);math.gcd($I, $I);math.isqrt(abs(h));pow(h, $I & 63, 2**64 - 59)` % 97)
    """,
    numbers="(`h / 2**128;float(g) * 2.0**-128;(h >> 11) * 2.0**-117`)",
    conditions="`h;g;-h` `<;==;>=` `g;2**127;2**64;0;p`",
    values="`h;g;h + g;h * g;-h;~g;h // 3;divmod(h, abs(g) + 1)`",
    statements=f"""
        `h;g` = (h * `g;0x2360ED051FC65DA44385DF649FCCF645;1099511628211` `+;-;^` `g;$I`) & {_MASK}
        `h;g` = (h `*;+;-` `g;h;31;$I`) % {_MODULUS}
        `h;g` = (h << `13;64;($I & 63)` `|;^` h >> `7;64;(-$I & 63)`) & {_MASK}
        `h;g` `^=;|=;&=;+=;-=` `h >> 33;g;$I`
        `h;g` = pow(`h;$I`, abs(g) % 999, {_MODULUS})
        `h;g` `>>= 3;//= 7;*= 3;= -h;= $I`
    """,
)

_SPAN = "np.timedelta64(`5, 'm';-90, 's';1, 'D';7, 'ms';'NaT', 's';2**62, 's';3`)"
TIMES = Theme(
    {
        "ts": "np.array([9, 70, `200;-2**63`, 4000, -5], 'M8[`s;s;ms;D;ns`]')",
        "gaps": "np.array([30, -7, `60;0;-2**63`, 1], 'm8[`s;s;m;us`]')",
        "now": "ts[0]",
        "gap": "gaps[0]",
    },
    integers="int(`gap;gaps[$i];(now - ts[$i])` // `gaps[0];np.timedelta64(2, 's')`)",
    numbers=f"(`gap;(ts[$i] - now)` / {_SPAN})",
    conditions=f"""
        `now;ts[$i] + gap` `<;<=;==;!=;>` ts[$i]
        `gap;ts[$i] - now` `<;>=;==;!=` {_SPAN}
        np.isnat(`now;gap;ts[$i]`)
        `gap;gap > gaps[$i]`
    """,
    values="`now;gap;ts[1:];gap * 1.5;gap % gaps[0];gap / 2`",
    statements=f"""
        `now;ts[$i]` = `ts[$i];now + gap;gaps[$i] + now;now - gap;max(now, ts[$i])`
        `gap;gaps[$i]` = `ts[$i] - now;-gap;abs(gap);gap * $i;gap // ($I % 5);min(gap, gaps[$i])`
        `now;gap;ts[$i];gaps[$i]` `+=;-=` {_SPAN}
    """,
    loops="""
        now in ts
        now, gap in zip(ts[1:], gaps)
    """,
)

THEMES = [
    *[INSTANCES, LISTS, MAPPINGS] * 3,
    *[RECORDS, OPERATORS, FINALISERS, COMPREHENSIONS] * 2,
    *[QUEUES, BUFFERS, TEXT, DRAWS, WIDE_INTEGERS, TIMES],
]

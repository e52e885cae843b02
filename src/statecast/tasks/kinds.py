"""The kinds of task. Each makes its calls on a sketch and gives the request in words, or raises Unfit."""

from collections.abc import Callable

from statecast.rules.constraints import Exists, InState, InUse, Taken
from statecast.rules.links import Link
from statecast.state import Entity
from statecast.tasks.english import plural, said, sentence
from statecast.tasks.forms import Form, Slot
from statecast.tasks.questions import question
from statecast.tasks.scene import Unfit, is_certain, shared_parts
from statecast.tasks.sketch import Act, Sketch
from statecast.tasks.stage import Stage
from statecast.tasks.values import live_together
from statecast.values import MISSING, at, text_of

# Requests that go through are worded as those that do not, so that the wording does not give the outcome away.
_SHARE_IN_DOUBT = 0.25
_REPORT = "If the application refuses, change nothing else. Did it go through? Start your reply with yes or no."


def change(stage: Stage, sketch: Sketch) -> str:
    form = stage.form("update") if stage.chance(0.8) else stage.form("delete")
    entity = stage.pick(stage.subjects[form.type])
    act = stage.change(form, entity)
    sketch.do(act)
    if _may_be_refused(form) and stage.chance(2 * _SHARE_IN_DOUBT):
        return _in_doubt(stage, sketch, act, is_refused=False)
    return sentence(stage.phrases.change(act, stage.described(sketch, entity)))


def create(stage: Stage, sketch: Sketch) -> str:
    act = stage.creation(stage.form("create"))
    references = sum(slot.link is not None for slot in act.values) + bool(act.scope)
    if not (act.values and (references or stage.chance(0.4))):
        raise Unfit
    sketch.do(act)
    sketch.lookups += max(0, references - 1)
    if _may_be_refused(act.form) and stage.chance(_SHARE_IN_DOUBT):
        return _in_doubt(stage, sketch, act, is_refused=False)
    return sentence(stage.phrases.create(act))


def bulk(stage: Stage, sketch: Sketch) -> str:
    form = stage.form("update") if stage.chance(0.85) else stage.form("delete")
    matches, conditions = stage.matching(form.type, fewest=2)
    act = stage.change(form, matches[0], most=1)
    if any(stage.inventor.is_name(form, slot) for slot in act.values):
        raise Unfit
    for entity in matches:
        _do_anew(sketch, act._replace(subject=entity))
    scene, key = stage.scene, matches[0].key
    sketch.lookups += len(conditions)
    referred = [target for slot, value in act.values.items() if slot.link for target in value]
    if not all(live_together(scene, entity, target) for entity in matches for target in referred):
        raise Unfit
    subject = f"every {scene.nouns[form.type]}{scene.place(form.type, key[:-1])} {scene.whose(conditions, key)}"
    return sentence(stage.phrases.change(act, subject))


def family(stage: Stage, sketch: Sketch) -> str:
    return _rehome(stage, sketch) if stage.chance(0.25) else _found_family(stage, sketch)


def chain(stage: Stage, sketch: Sketch) -> str:
    return stage.pick([_create_and_use, _create_and_use, _copy, _swap])(stage, sketch)


def rejected(stage: Stage, sketch: Sketch) -> str:
    form = stage.pick([form for form in stage.scene.forms if _may_be_refused(form)])
    entity = stage.pick(stage.subjects[form.type])
    if form.effect == "create":
        slot = stage.pick([slot for slot in form.slots if slot.unique and slot.field and not slot.link])
        if not isinstance(name := at(entity.fields, slot.field or ()), str) or said(name) not in stage.scene.describe(
            entity
        ):
            raise Unfit
        # A name may only have to be unique among the entities of one owner.
        owned = (own for own in form.slots if own.link in stage.scene.owners[form.type])
        act = stage.creation(form, entity.key[:-1], {slot: name} | {own: _held(stage, own, entity) for own in owned})
        sketch.aim_at([entity])
    else:
        act = stage.change(form, entity)
    return _in_doubt(stage, sketch, act, is_refused=True)


def _may_be_refused(form: Form) -> bool:
    causes = (Taken, Exists) if form.effect == "create" else (InUse, InState)
    return any(record and isinstance(constraint, causes) for constraint, record in form.plan.constraints)


def _in_doubt(stage: Stage, sketch: Sketch, act: Act, is_refused: bool) -> str:
    """A request that says what to do if the application turns it down: report that, or do something else."""
    form, subject = act.form, act.subject
    request = stage.phrases.change(act, stage.described(sketch, subject)) if subject else stage.phrases.create(act)
    ways = [other for other in stage.scene.forms if (other.type, other.effect) == (form.type, form.effect)]
    # The grade looks for the attempt in the log, so there must be one way to make it.
    if (
        stage.chance(0.5)
        and len(ways) == 1
        and len(form.plan.addresses) <= 1
        and not request.startswith(("for", "find"))
    ):
        if is_refused:
            sketch.be_turned_down(act, must_be_tried=True)
        sketch.answer, sketch.wrong_answers = not is_refused, [is_refused]
        return f"Try to {request}. {_REPORT}"
    if subject:
        fallback = stage.change(stage.form("update", type_=form.type), subject, most=1)
        instead = stage.phrases.change(fallback, f"that {stage.scene.nouns[form.type]}")
    else:
        names = [slot for slot in act.values if stage.inventor.is_name(form, slot)]
        kept = {slot: value for slot, value in act.values.items() if slot not in names}
        fallback = stage.creation(form, act.scope, kept, extras=0)
        others = [f"the {slot.label} {said(fallback.values.get(slot))}" for slot in names]
        if not names or fallback.values.keys() != act.values.keys():
            raise Unfit
        instead = f"use {' and '.join(others)}"
    if is_refused:
        sketch.be_turned_down(act, must_be_tried=False)
        sketch.do(fallback)
    return f"{sentence(request)} If the application refuses, change nothing else to force it. Instead, {instead}."


def _found_family(stage: Stage, sketch: Sketch) -> str:
    scene, form = stage.scene, stage.form("create")
    slots = [slot for slot in form.slots if slot.link and not slot.many and not slot.silent]
    length = scene.state.tables[form.type].layout.key_length
    links = [link for link in [scene.parent_link(form.type, length - 2), *(slot.link for slot in slots)] if link]
    link = stage.pick([link for link in links if link in scene.owners[form.type]] or links)
    founding = stage.creation(stage.form("create", type_=link.target), extras=0.2)
    parent = sketch.do(founding)
    requests = [stage.phrases.create(founding)]
    words = _the_new(stage, parent, among=form.type)
    for _ in range(stage.random.randint(2, 3)):
        act, spoken = _child(stage, form, link, parent, words)
        sketch.do(act)
        requests.append(stage.phrases.create(act, None if spoken else words, spoken))
    return _in_steps(requests)


def _the_new(stage: Stage, entity: Entity, among: str) -> str:
    """What to call a created entity, in a request that also creates some of the type `among`."""
    noun, name = stage.scene.nouns[entity.type], stage.scene.name_of(entity)
    if stage.scene.nouns[among].split()[-1] != noun.split()[-1]:
        return f"that new {noun}"
    if name is None:
        raise Unfit
    return f"the new {noun} {said(name)}"


def _child(stage: Stage, form: Form, link: Link, parent: Entity, words: str) -> tuple[Act, dict[Slot, str]]:
    if not link.field:
        scope = (*parent.key[: link.shared], *parent.texts(link.target_attribute))
        if len(scope) != stage.scene.state.tables[form.type].layout.key_length - 1:
            raise Unfit
        return stage.creation(form, scope, extras=0.2), {}
    slot = stage.pick([slot for slot in form.slots if slot.link == link and slot.mode == "set"])
    scope = stage.scope(form)
    if scope[: shared_parts(link)] != parent.key[: shared_parts(link)]:
        raise Unfit
    return stage.creation(form, scope, {slot: [parent]}, extras=0.2), {slot: words}


def _rehome(stage: Stage, sketch: Sketch) -> str:
    """Moves a parent's children to another, and deletes it."""
    scene, (form, slot, link) = stage.scene, _reference(stage, "update")
    old = stage.pick(stage.subjects[link.target])
    children = [e for e in scene.entities[form.type] if e.meets(link.pointing_at(old))]
    is_clear = all(is_certain(other, link.field) for other in scene.entities[form.type])
    if slot.many or not (is_clear and 2 <= len(children) <= 6 and all(map(scene.is_usual, children))):
        raise Unfit
    new = stage.inventor.value(form, slot, children[0].key, children[0], {})
    acts = [stage.change(form, child, {slot: new}) for child in children]
    for act in acts:
        sketch.do(act)
    removal = stage.change(stage.form("delete", type_=old.type), old)
    sketch.do(removal)
    subject = f"every {scene.nouns[form.type]} whose {slot.label} is {scene.mention(old, 0)}"
    steps = [stage.phrases.change(acts[0], subject), stage.phrases.change(removal, scene.describe(old))]
    return _in_steps(steps)


def _create_and_use(stage: Stage, sketch: Sketch) -> str:
    """Makes an entity, and then has an old or a new one refer to it."""
    scene, (form, slot, link) = stage.scene, _reference(stage, "update", "create")
    founding = stage.creation(stage.form("create", type_=link.target), extras=0.2)
    new = sketch.do(founding)
    words, requests = f"that new {scene.nouns[new.type]}", [stage.phrases.create(founding)]
    if form.effect == "create":
        act, spoken = _child(stage, form, link, new, words)
        made = sketch.do(act)
        requests.append(stage.phrases.create(act, None, spoken))
        form = stage.form("create")
        link = stage.pick([own for own in scene.model.types[form.type].links if own.target == made.type != new.type])
        act, spoken = _child(stage, form, link, made, words := _the_new(stage, made, among=new.type))
        sketch.do(act)
        return _in_steps([*requests, stage.phrases.create(act, None if spoken else words, spoken)])
    shared = shared_parts(link)
    near = [e for e in stage.subjects[form.type] if e.key[:shared] == new.key[:shared] and live_together(scene, e, new)]
    for index, entity in enumerate(
        stage.random.sample(near, min(len(near), stage.random.randint(1, 2))) or stage.pick([])
    ):
        act = stage.change(form, entity, {slot: [new]})
        sketch.do(act)
        # The first change may make a description fit another entity, or none.
        subject = _by_name(stage, entity) if index else stage.described(sketch, entity)
        requests.append(stage.phrases.change(act, subject, {slot: words}))
    return _in_steps(requests)


def _copy(stage: Stage, sketch: Sketch) -> str:
    """Reads a value from one entity, writes it to another, and then changes or deletes the first."""
    form, slot, source, entity = _pair(stage)
    act = stage.change(form, entity, {slot: _held(stage, slot, source)})
    _do_anew(sketch, act)
    noun, last = (
        stage.scene.nouns[form.type],
        stage.change(stage.form("update", "delete", type_=form.type), source, most=1),
    )
    _do_anew(sketch, last)
    sketch.lookups += 1
    copying = f"give {stage.described(sketch, entity)} the same {slot.label} as {_by_name(stage, source)}"
    return _in_steps([copying, stage.phrases.change(last, f"the {noun} that you copied from")])


def _swap(stage: Stage, sketch: Sketch) -> str:
    form, slot, one, other = _pair(stage)
    for entity, source in ((one, other), (other, one)):
        _do_anew(sketch, stage.change(form, entity, {slot: _held(stage, slot, source)}))
    sketch.lookups += 2
    label = slot.label if slot.many or (slot.label.endswith("s") and slot.label != "status") else plural(slot.label)
    return sentence(f"swap the {label} of {_by_name(stage, one)} and {_by_name(stage, other)}")


def _pair(stage: Stage) -> tuple[Form, Slot, Entity, Entity]:
    """Two entities of one collection, and a field that can be read from one and set on the other."""
    form = stage.form("update")
    fields = [trait.field for trait in stage.scene.traits[form.type]]
    slots = [slot for slot in form.slots if slot.field in fields and slot.mode == "set" and not slot.silent]
    slot = stage.pick([slot for slot in slots if not (slot.unique or slot.as_recorded or form.verb)])
    one = stage.pick(stage.subjects[form.type])
    others = [other for other in stage.subjects[form.type] if other.key[:-1] == one.key[:-1] and other.key != one.key]
    others = [other for other in others if not slot.link or live_together(stage.scene, one, other)]
    if any(other.needed and not other.field and not other.silent for other in form.slots):
        raise Unfit
    return form, slot, one, stage.pick(others)


def _held(stage: Stage, slot: Slot, entity: Entity) -> object:
    value = slot.link.targets(stage.scene.state, entity) if slot.link else at(entity.fields, slot.field or ())
    if value is MISSING or not value or value is True or not is_certain(entity, slot.field or ()):
        raise Unfit
    if not slot.link and "{{" in text_of(value):
        raise Unfit
    return value


def _by_name(stage: Stage, entity: Entity) -> str:
    description = stage.scene.describe(entity)
    if stage.scene.name_of(entity) is None or " whose " in description:
        raise Unfit
    return description


def _do_anew(sketch: Sketch, act: Act) -> None:
    """A write that must make a difference to each field, so that no step of the solution is idle."""
    entity, old = sketch.do(act), act.subject
    fields = [slot.field for slot in act.values if slot.field]
    if old and act.form.effect == "update" and any(at(old.fields, at_) == at(entity.fields, at_) for at_ in fields):
        raise Unfit


def _reference(stage: Stage, *effects: str) -> tuple[Form, Slot, Link]:
    forms = [form for form in stage.scene.forms if form.effect in effects and not form.verb]
    slots = [(form, slot) for form in forms for slot in form.slots if slot.mode != "remove" and not slot.silent]
    return stage.pick([(form, slot, slot.link) for form, slot in slots if slot.link and slot.link.field])


def _in_steps(requests: list[str]) -> str:
    openings = ["", *["then ", "after that, ", "finally, "][: len(requests) - 1]]
    return " ".join(sentence(opening + request) for opening, request in zip(openings, requests, strict=True))


KINDS: dict[str, Callable[[Stage, Sketch], str]] = {
    kind.__name__: kind for kind in (change, create, bulk, family, chain, question, rejected)
}

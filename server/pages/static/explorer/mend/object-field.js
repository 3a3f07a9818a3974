import { element, fill } from "../dom.js";
import { entityPicker } from "./entity-picker.js";
import { dateInput, isEdited, labelled, sideBySide, textInput, textOrNull } from "./fields.js";

const KINDS = { "": "An entity", TEXT: "Text", NUMBER: "A number", DATE: "A date", BOOLEAN: "True or false" };

/**
 * What a fact says of its subject: an entity, or a value of some type. `triple()` gives that part of a TripleInput.
 * @param {import("../details/fact.js").FactDetails} [fact] The one to begin with.
 */
export function objectField(fact) {
  const { type = "", text = "", unit: storedUnit = null } = fact?.value ?? {};
  const written = storedUnit && text.endsWith(storedUnit) ? text.slice(0, -storedUnit.length).trim() : text;
  const kind = element(
    "select",
    { value: type },
    Object.entries(KINDS).map(([value, name]) => element("option", { value }, name)),
  );
  const entity = entityPicker("Object", { initial: fact && !fact.value ? fact.target : undefined });
  const unit = textInput(storedUnit ?? "", { placeholder: "EUR, kg" });
  /** @type {Record<string, HTMLInputElement>} */
  const values = {
    TEXT: textInput(),
    NUMBER: textInput("", { inputMode: "decimal", placeholder: "82000 or 19.90" }),
    DATE: dateInput(),
    BOOLEAN: textInput("", { pattern: "[Tt]rue|[Ff]alse", placeholder: "true or false", title: "true or false" }),
  };
  for (const [name, input] of Object.entries(values)) Object.assign(input, { required: true, defaultValue: name === type ? written : "" });
  const hasUnit = () => kind.value === "NUMBER" || (kind.value === type && storedUnit !== null);

  const box = element("div");
  const draw = () =>
    fill(
      box,
      kind.value ? sideBySide(labelled("Value", values[kind.value]), ...(hasUnit() ? [labelled("Unit", unit)] : [])) : entity.element,
    );
  kind.onchange = draw;
  draw();

  return {
    element: [labelled("Kind of object", kind), box],
    isEdited() {
      if (kind.value !== type) return true;
      if (type) return isEdited(values[type]) || isEdited(unit);
      return entity.chosen() ? entity.chosen()?.uuid !== fact?.target.uuid : isEdited(entity.input);
    },
    triple: () =>
      kind.value
        ? { object: values[kind.value].value.trim(), valueType: kind.value, unit: hasUnit() ? textOrNull(unit) : null }
        : { object: entity.input.value.trim(), objectId: entity.chosen()?.uuid },
  };
}

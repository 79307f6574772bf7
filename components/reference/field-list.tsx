import type { ReactNode } from "react";
import type { Field } from "./fields";

function FieldLine({ name, type, required, notes, isInput }: Field & { isInput: boolean }): ReactNode {
  // In a request most fields are optional, and in a reply most are not.
  const exception = isInput ? required && "required" : !required && "optional";
  return (
    <>
      <code className="font-medium">{name}</code> <span className="ml-1 text-muted">{type}</span>
      {exception && <span className="ml-2 text-xs text-high">{exception}</span>}
      {notes.length > 0 && <span className="block text-xs text-muted">{notes.join(". ")}</span>}
    </>
  );
}

export function FieldList({ fields, isInput }: { fields: Field[]; isInput: boolean }): ReactNode {
  return (
    <ul className="wrap-anywhere *:border-t *:py-1.5">
      {fields.map((field) => (
        <li key={field.name}>
          {field.fields.length === 0 ? (
            <FieldLine {...field} isInput={isInput} />
          ) : (
            <details>
              <summary>
                <FieldLine {...field} isInput={isInput} />
              </summary>
              <div className="mt-1.5 ml-1 border-l pl-3">
                <FieldList fields={field.fields} isInput={isInput} />
              </div>
            </details>
          )}
        </li>
      ))}
    </ul>
  );
}

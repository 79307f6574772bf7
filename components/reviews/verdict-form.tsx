import type { ReactNode } from "react";
import { Button } from "../ui/button";
import { Textarea } from "../ui/field";
import { Form, type FormAction } from "../ui/form";

export function VerdictForm({ reviewId, decide }: { reviewId: string; decide: FormAction }): ReactNode {
  return (
    <Form action={decide}>
      <input type="hidden" name="id" value={reviewId} />
      <label className="grid gap-1.5">
        <span className="font-medium">Note</span>
        <Textarea
          name="note"
          rows={3}
          maxLength={10_000}
          placeholder="What you checked, for the next reviewer"
        />
      </label>
      <div className="-mt-1 flex flex-wrap gap-2 *:grow">
        <Button type="submit" name="verdict" value="benign" title="It happened, and it is harmless">
          Release as benign
        </Button>
        <Button
          type="submit"
          name="verdict"
          value="false_positive"
          title="The rule should not have caught it"
        >
          Release as false positive
        </Button>
        <Button
          type="submit"
          name="verdict"
          value="confirmed"
          variant="danger"
          title="Later runs stay refused"
        >
          Confirm and reject
        </Button>
      </div>
    </Form>
  );
}

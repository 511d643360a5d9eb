import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Dialog as AriaDialog, Heading, Modal, ModalOverlay } from "react-aria-components";
import { signal } from "~/lib/signal";
import { Button } from "./Button";
import { Form, type FormProps } from "./Form";
import { cx } from "./tone";

const opened = signal<ReactNode>(null);

/** openDialog shows one dialog above the page, in place of any other. */
export const openDialog = (dialog: ReactNode) => opened.set(dialog);
export const closeDialog = () => opened.set(null);
export const DialogOutlet = () => opened.use();

type OverlayProps = { wide?: boolean; dismissable?: boolean; onClose?: () => void; children: ReactNode };

/** Overlay is a panel near the top of a desktop's window, and a sheet at the bottom of a phone's. */
export function Overlay({ wide, dismissable, onClose = closeDialog, children }: OverlayProps) {
  return (
    <ModalOverlay
      isOpen
      isDismissable={dismissable}
      onOpenChange={onClose}
      className="fixed inset-x-0 top-0 z-40 flex h-(--visual-viewport-height) items-end justify-center bg-scrim md:items-start md:px-4 md:pt-[10vh]"
    >
      <Modal
        className={cx(
          "max-h-[92%] w-full overflow-y-auto overscroll-contain rounded-t-xl border bg-raised pb-[env(safe-area-inset-bottom)] shadow-pop md:rounded-xl",
          wide ? "md:max-w-3xl" : "md:max-w-lg",
        )}
      >
        {children}
      </Modal>
    </ModalOverlay>
  );
}

type DialogProps = OverlayProps & { title: string; note?: ReactNode };

export function Dialog({ title, note, children, onClose = closeDialog, dismissable = true, wide }: DialogProps) {
  return (
    <Overlay {...{ wide, dismissable, onClose }}>
      <AriaDialog className="relative space-y-4 p-4 outline-none md:p-5">
        <div className="pr-9">
          <Heading slot="title" className="font-semibold text-base">
            {title}
          </Heading>
          {note && <p className="mt-1 text-soft">{note}</p>}
        </div>
        {children}
        <Button
          look="quiet"
          icon={X}
          aria-label="Close"
          className="absolute top-3 right-3 md:top-4"
          onPress={onClose}
        />
      </AriaDialog>
    </Overlay>
  );
}

/** FormDialog closes once its action has succeeded. With no fields it is a confirmation. */
export function FormDialog<Result>({
  title,
  note,
  wide,
  after,
  ...form
}: Pick<DialogProps, "title" | "note" | "wide"> & FormProps<Result>) {
  return (
    <Dialog {...{ title, note, wide }} dismissable={!form.children}>
      <Form
        {...form}
        after={(result) => {
          closeDialog();
          after?.(result);
        }}
      />
    </Dialog>
  );
}

--  Variant and packed records, bounds known at run time, nesting and exceptions.
with Ada.Command_Line;
with Ada.Text_IO;

procedure Records is
   type Kind is (Empty, Text, Number);
   type Small is range 50 .. 57;
   for Small'Size use 3;
   type Money is delta 0.01 range 0.0 .. 1000.0;
   type Bits is array (1 .. 12) of Boolean with Pack;
   type Item (Tag : Kind; Length : Natural) is record
      Price : Money;
      case Tag is
         when Empty => null;
         when Text => Name : String (1 .. Length); Last : Integer;
         when Number => Value : Small; Flags : Bits;
      end case;
   end record;
   type Packed is record
      Low : Small;
      Flags : Bits;
   end record with Pack;
   type Shape is tagged record
      Sides : Natural := 3;
   end record;

   Count : constant Natural := Ada.Command_Line.Argument_Count;
   First : Item (Text, Count);
   Tight : Packed := (50, (others => True));
   Plain : Shape;

   function Describe (Suffix : String) return String is
   begin
      return First.Name & Suffix & Small'Image (Tight.Low) & Natural'Image (Plain.Sides);
   end Describe;
begin
   First.Name := (others => 'a');
   Tight.Low := Small (50 + Count);
   Ada.Text_IO.Put_Line (Describe (Ada.Command_Line.Command_Name));
exception
   when Constraint_Error => Ada.Text_IO.Put_Line ("too many");
end Records;

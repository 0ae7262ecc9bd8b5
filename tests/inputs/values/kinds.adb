with System;
procedure Kinds is
   type Biased is range 100 .. 103;
   for Biased'Size use 2;
   type Negative is range -7 .. -4;
   for Negative'Size use 2;
   type Packed is record B : Biased; X : Boolean; N : Negative; end record;
   pragma Pack (Packed);
   type Colour is (Red, Green, Blue, Black);
   type Coded is (Low, High);
   for Coded use (Low => 3, High => 200);
   type Choice (K : Boolean := False) is record
      case K is when False => I : Integer; when True => F : Float; end case;
   end record;
   type Ranged (N : Integer := 0) is record
      Common : Integer;
      case N is
         when -5 .. -1 | 7 => Odd : Integer;
         when 1 .. 5 => Small : Character;
         when 100 => null;
         when others => Rest : Boolean;
      end case;
   end record;
   type Nested (A : Colour := Red; B : Boolean := False) is record
      case A is
         when Red | Blue =>
            case B is when True => Both : Integer; when False => One : Character; end case;
         when others => null;
      end case;
   end record;
   type Small is range 0 .. 200;
   type Counted (N : Small := 0) is record
      case N is when 100 .. 150 | 199 => High : Integer; when 200 => Top : Integer; when others => null; end case;
   end record;
   type Buffer (Length : Natural) is record
      Text : String (1 .. Length);
      After : Integer;
   end record;
   type Fix is delta 0.125 range -100.0 .. 100.0;
   type Money is delta 0.01 digits 8;
   type Thirds is delta 1.0 / 3.0 range -10.0 .. 10.0;
   for Thirds'Small use 1.0 / 3.0;
   type Bits is array (1 .. 5) of Boolean;
   pragma Pack (Bits);
   type Tiny is range -4 .. 3;
   type Tinies is array (0 .. 3) of Tiny;
   pragma Pack (Tinies);
   type Bit_Grid is array (1 .. 2, 1 .. 3) of Tiny;
   pragma Pack (Bit_Grid);
   type Holder is record Flag : Boolean; Inner : Tinies; end record;
   pragma Pack (Holder);
   type By_Colour is array (Colour) of Integer;
   type By_Code is array (Coded) of Integer;
   type Mark is ('a', 'B');
   type Vector is array (Integer range <>) of Integer;
   type Matrix is array (1 .. 2, 1 .. 3) of Integer;
   type Column_Matrix is array (1 .. 2, 1 .. 3) of Integer;
   pragma Convention (Fortran, Column_Matrix);
   type Byte is mod 256;
   type Text_Access is access String;
   type Integer_Access is access all Integer;
   type Base is tagged record Id : Integer; end record;
   type Derived is new Base with record More : Integer; end record;
   type Network is record Port : Short_Integer; Host : Integer; end record;
   for Network'Bit_Order use System.High_Order_First;
   for Network'Scalar_Storage_Order use System.High_Order_First;
   procedure Stop; pragma Import (C, Stop, "stop_here_");
   procedure Keep (Place : System.Address); pragma Import (C, Keep, "keep");

   procedure Show (Given : String; Numbers : Vector; Count : Integer) is
      Whole : aliased Integer := -42;
      Wide : Long_Long_Integer := 2 ** 40;
      Octet : Byte := 200;
      Real : Float := 1.5;
      Yes : Boolean := True;
      Letter : Character := 'x';
      Hue : Colour := Blue;
      Code : Coded := High;
      Bias : Biased := 103;
      P : Packed := (102, True, -6);
      First : Choice := (False, 9);
      Second : Choice := (True, 1.5);
      In_Range : Ranged := (3, 1, 'c');
      Below : Ranged := (-2, 1, 8);
      Empty : Ranged := (100, 1);
      Other : Ranged := (50, 1, True);
      Deep : Nested := (Blue, True, 77);
      Upper : Counted := (130, 5);
      Last : Counted := (200, 6);
      Buf : Buffer := (5, "hello", 6);
      Fx : Fix := -2.625;
      Cash : Money := 12.34;
      Third : Thirds := 2.0;
      Flags : Bits := (True, False, False, True, True);
      Smalls : Tinies := (-4, 3, -1, 2);
      Small_Grid : Bit_Grid := ((1, 2, 3), (-1, -2, -3));
      Held : Holder := (True, (1, -2, 3, -4));
      Per_Hue : By_Colour := (1, 2, 3, 4);
      Per_Code : By_Code := (5, 6);
      Lower : Mark := 'a';
      Capital : Mark := 'B';
      Negatives : Vector (-3 .. -1) := (1, 2, 3);
      Shifted : Vector (-1 .. 1) := (7, 8, 9);
      Sized : Vector (1 .. Count) := (others => 4);
      Grid : Matrix := ((1, 2, 3), (4, 5, 6));
      Columns : Column_Matrix := ((1, 2, 3), (4, 5, 6));
      Word : String := "ada";
      Broad : Wide_String := "wide";
      Heap : Text_Access := new String'("far");
      Nowhere : Text_Access := null;
      Link : Integer_Access := Whole'Unchecked_Access;
      Child : Derived := (1, 2);
      Packet : Network := (80, 258);
      Alias : Integer renames Shifted (0);
   begin
      for Round in 1 .. Count loop
         Keep (Whole'Address); Keep (Wide'Address); Keep (Octet'Address); Keep (Real'Address);
         Keep (Yes'Address); Keep (Letter'Address); Keep (Hue'Address); Keep (Code'Address);
         Keep (Bias'Address); Keep (P'Address); Keep (First'Address); Keep (Second'Address);
         Keep (In_Range'Address); Keep (Below'Address); Keep (Empty'Address); Keep (Other'Address);
         Keep (Deep'Address); Keep (Buf'Address); Keep (Fx'Address); Keep (Cash'Address);
         Keep (Third'Address); Keep (Flags'Address); Keep (Smalls'Address); Keep (Small_Grid'Address);
         Keep (Held'Address); Keep (Per_Hue'Address); Keep (Shifted'Address); Keep (Sized'Address);
         Keep (Grid'Address); Keep (Columns'Address); Keep (Word'Address); Keep (Broad'Address);
         Keep (Heap'Address); Keep (Nowhere'Address); Keep (Link'Address); Keep (Child'Address);
         Keep (Packet'Address); Keep (Upper'Address); Keep (Last'Address);
         Keep (Given'Address); Keep (Numbers'Address);
         Keep (Per_Code'Address); Keep (Lower'Address); Keep (Capital'Address); Keep (Negatives'Address);
         Stop;
      end loop;
      Keep (Alias'Address);
   end Show;
   pragma No_Inline (Show);
   Count : Integer := 3;
   pragma Volatile (Count);
begin
   Show ("given", (-6 => 50, -5 => 60), Count);
end Kinds;
